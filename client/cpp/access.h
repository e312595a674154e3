// Turns the security settings of Options into what a connection needs.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "client/cpp/options.h"

namespace gpudict::client {

struct Access {
  // Reads the files that `options` names. Refuses a token that would travel in clear text.
  static absl::StatusOr<Access> Load(const Options& options);

  // Empty if there is none, like the PEM texts.
  std::string token;
  bool tls = false;
  std::string ca;
  std::string client_cert;
  std::string client_key;
};

}  // namespace gpudict::client
