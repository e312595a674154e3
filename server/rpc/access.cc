#include "server/rpc/access.h"

#include <openssl/crypto.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/loopback.h"
#include "core/status.h"

namespace gpudict::server {
namespace {

// Gives nothing for no path.
absl::StatusOr<std::string> ReadFile(const std::string& path, std::string_view flag) {
  if (path.empty()) return "";
  const std::ifstream file(path);
  if (!file) return absl::ErrnoToStatus(errno, absl::StrCat("cannot read ", flag, " ", path));
  std::ostringstream text;
  if (!(text << file.rdbuf())) {
    return absl::InvalidArgumentError(absl::StrCat(flag, " ", path, " is empty or not a file"));
  }
  return std::move(text).str();
}

absl::StatusOr<std::vector<std::string>> ReadTokens(const std::string& path,
                                                    std::string_view flag) {
  GPUDICT_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, flag));
  std::vector<std::string> tokens;
  for (const std::string_view line :
       absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n', absl::SkipWhitespace())) {
    tokens.emplace_back(absl::StripAsciiWhitespace(line));
    if (!std::ranges::all_of(tokens.back(), absl::ascii_isgraph)) {
      return absl::InvalidArgumentError(absl::StrCat(
          flag, " ", path, " must have one token a line, of printable ASCII without spaces"));
    }
  }
  if (!path.empty() && tokens.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(flag, " ", path, " has no token in it"));
  }
  return tokens;
}

// Takes as long whichever byte differs.
bool IsAmong(std::string_view token, const std::vector<std::string>& tokens) {
  bool found = false;
  for (const std::string& known : tokens) {
    found |= known.size() == token.size() &&
             CRYPTO_memcmp(known.data(), token.data(), token.size()) == 0;
  }
  return found;
}

}  // namespace

absl::StatusOr<Access> Access::Load(const Options& options) {
  const bool has_tls = !options.tls_cert.empty();
  if (has_tls == options.tls_key.empty() || (!has_tls && !options.tls_client_ca.empty())) {
    return absl::InvalidArgumentError("TLS needs both --tls-cert and --tls-key");
  }
  Access access;
  Tls& tls = access.tls_;
  GPUDICT_ASSIGN_OR_RETURN(tls.certificate, ReadFile(options.tls_cert, "--tls-cert"));
  GPUDICT_ASSIGN_OR_RETURN(tls.key, ReadFile(options.tls_key, "--tls-key"));
  GPUDICT_ASSIGN_OR_RETURN(tls.client_ca, ReadFile(options.tls_client_ca, "--tls-client-ca"));
  GPUDICT_ASSIGN_OR_RETURN(access.write_tokens_, ReadTokens(options.token_file, "--token-file"));
  GPUDICT_ASSIGN_OR_RETURN(access.read_tokens_,
                           ReadTokens(options.read_token_file, "--read-token-file"));
  const bool is_guarded = has_tls && (access.needs_token() || !tls.client_ca.empty());
  if (!is_guarded && !options.insecure && !IsLoopback(options.listen)) {
    return absl::InvalidArgumentError(absl::StrCat(
        options.listen,
        " is not a loopback address, so it needs TLS (--tls-cert, --tls-key) and authentication "
        "(--token-file or --tls-client-ca); or pass --insecure to let anyone in"));
  }
  return access;
}

absl::Status Access::Check(std::string_view authorization, Right right) const {
  if (!needs_token()) return absl::OkStatus();
  constexpr std::string_view kScheme = "Bearer ";
  const std::string_view token = absl::StartsWithIgnoreCase(authorization, kScheme)
                                     ? authorization.substr(kScheme.size())
                                     : "";
  if (IsAmong(token, write_tokens_)) return absl::OkStatus();
  if (!IsAmong(token, read_tokens_)) {
    return Error(reason::kBadToken,
                 "this server needs a token that it knows; set GPUDICT_TOKEN_FILE, or send "
                 "`authorization: Bearer TOKEN`");
  }
  if (right == Right::kRead) return absl::OkStatus();
  return Error(reason::kReadOnly, "this token may only read; use a read-write token");
}

}  // namespace gpudict::server
