// Who may connect, and what a token allows.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/options.h"

namespace gpudict::server {

enum class Right { kRead, kWrite };

// Immutable once loaded.
class Access {
 public:
  struct Tls {
    std::string certificate;
    std::string key;
    // Empty unless clients must show a certificate.
    std::string client_ca;
  };

  // Reads the files that `options` names, and refuses settings that would leave the server open.
  static absl::StatusOr<Access> Load(const Options& options);

  // Its certificate is empty without TLS.
  const Tls& tls() const { return tls_; }
  bool needs_token() const { return !write_tokens_.empty() || !read_tokens_.empty(); }

  // `authorization` is the call's metadata of that name, or empty.
  absl::Status Check(std::string_view authorization, Right right) const;

 private:
  Tls tls_;
  std::vector<std::string> write_tokens_;
  std::vector<std::string> read_tokens_;
};

}  // namespace gpudict::server
