// Early returns for absl::Status and absl::StatusOr, shared by the core, the server and the
// clients.
#pragma once

#include <utility>

#include "absl/status/status.h"

#define GPUDICT_RETURN_IF_ERROR(...)                                         \
  do {                                                                       \
    if (absl::Status gpudict_status = (__VA_ARGS__); !gpudict_status.ok()) { \
      return gpudict_status;                                                 \
    }                                                                        \
  } while (false)

// `target` is a variable or a declaration.
#define GPUDICT_ASSIGN_OR_RETURN(target, ...) \
  GPUDICT_ASSIGN_THROUGH(GPUDICT_JOIN(gpudict_result_, __COUNTER__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define GPUDICT_ASSIGN_THROUGH(result, target, ...)    \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define GPUDICT_JOIN(a, b) GPUDICT_JOIN_EXPANDED(a, b)
#define GPUDICT_JOIN_EXPANDED(a, b) a##b
