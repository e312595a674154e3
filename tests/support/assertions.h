// Google Test assertions on absl::Status and absl::StatusOr.
#pragma once

#include <gtest/gtest.h>

#include "absl/status/statusor.h"
#include "common/status_macros.h"

namespace gpudict::testing {

inline ::testing::AssertionResult IsOk(const absl::Status& status) {
  return status.ok() ? ::testing::AssertionSuccess() : ::testing::AssertionFailure() << status;
}

template <typename T>
::testing::AssertionResult IsOk(const absl::StatusOr<T>& result) {
  return IsOk(result.status());
}

}  // namespace gpudict::testing

#define ASSERT_OK(...) ASSERT_TRUE(::gpudict::testing::IsOk(__VA_ARGS__))
#define EXPECT_OK(...) EXPECT_TRUE(::gpudict::testing::IsOk(__VA_ARGS__))

#define ASSERT_OK_AND_ASSIGN(target, ...) \
  ASSERT_OK_AND_ASSIGN_THROUGH(GPUDICT_JOIN(gpudict_result_, __COUNTER__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define ASSERT_OK_AND_ASSIGN_THROUGH(result, target, ...) \
  auto result = (__VA_ARGS__);                            \
  ASSERT_OK(result);                                      \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
