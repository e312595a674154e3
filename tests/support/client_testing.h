// What tests that drive a server through the C++ client have in common.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <source_location>
#include <string_view>
#include <utility>

#include "client/cpp/client.h"
#include "tests/support/assertions.h"
#include "tests/support/columns.h"
#include "tests/support/test_server.h"

namespace gpudict::testing {

using namespace client;  // NOLINT(google-build-using-namespace)

// Ends the test as failed, by an exception, unless the result is OK.
void Must(const absl::Status& status, std::source_location at = std::source_location::current());
template <typename T>
T Must(absl::StatusOr<T> result, std::source_location at = std::source_location::current()) {
  Must(result.status(), at);
  return *std::move(result);
}

// Checks the reason, the code that goes with it, and the row if one is given.
::testing::AssertionResult IsRefused(const absl::Status& status, ErrorReason reason,
                                     std::optional<uint64_t> row = std::nullopt);
template <typename T>
::testing::AssertionResult IsRefused(const absl::StatusOr<T>& result, ErrorReason reason,
                                     std::optional<uint64_t> row = std::nullopt) {
  return IsRefused(result.status(), reason, row);
}

// Runs `work(0)` to `work(threads - 1)` at once. Must may be used inside.
void InParallel(int threads, const std::function<void(int)>& work);

// Types are named as for ParseType.
Spec MapOf(std::string_view key, std::string_view value);
Spec SetOf(std::string_view key);
Spec EncoderOf(std::string_view key, EncoderSpec encoder = {});
Spec Volatile(Spec spec);

Client ConnectTo(const TestServer& server, Options options = {});
Entries Exported(const Dictionary& dictionary,
                 const ExportOptions& options = {.sort_by = SortBy::kKey});
uint64_t SizeOf(const Dictionary& dictionary);

}  // namespace gpudict::testing

// EXPECT_REFUSED(call, kTypeMismatch) or EXPECT_REFUSED(call, kTypeMismatch, row).
#define EXPECT_REFUSED(call, ...) \
  EXPECT_TRUE(::gpudict::testing::IsRefused((call), ::gpudict::client::ErrorReason::__VA_ARGS__))
