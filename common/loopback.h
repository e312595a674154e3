// Tells addresses that stay on this machine from those that need protection.
#pragma once

#include <arpa/inet.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace gpudict {

// `address` is HOST:PORT.
inline bool IsLoopback(std::string_view address) {
  const size_t colon = address.rfind(':');
  // Anything but a port after the colon could make gRPC read the address as a URI.
  if (colon == std::string_view::npos ||
      !std::ranges::all_of(address.substr(colon + 1), absl::ascii_isdigit)) {
    return false;
  }
  const std::string host(absl::StripSuffix(absl::StripPrefix(address.substr(0, colon), "["), "]"));
  if (in_addr v4{}; inet_pton(AF_INET, host.c_str(), &v4) == 1) {
    return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  }
  if (in6_addr v6{}; inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return absl::EqualsIgnoreCase(host, "localhost");
}

}  // namespace gpudict
