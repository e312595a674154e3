// How a Client reaches its server.
#pragma once

#include <cstdint>
#include <string>

#include "absl/time/time.h"

namespace gpudict::client {

struct Options {
  // The defaults, overridden by the GPUDICT_* variable named beside each field.
  static Options FromEnvironment();

  std::string server = "127.0.0.1:7450";  // GPUDICT_SERVER
  // The token itself, or the path of a file whose first line holds it.
  std::string token;
  std::string token_file;  // GPUDICT_TOKEN_FILE
  // TLS with the system's roots. Setting any other tls_ field turns TLS on too.
  bool tls = false;  // GPUDICT_TLS=1
  // Paths of PEM files.
  std::string tls_ca;           // GPUDICT_TLS_CA
  std::string tls_client_cert;  // GPUDICT_TLS_CLIENT_CERT
  std::string tls_client_key;   // GPUDICT_TLS_CLIENT_KEY
  // The name that the server's certificate must have, if not the host in `server`.
  std::string tls_server_name;  // GPUDICT_TLS_SERVER_NAME
  // Permits sending a token in clear text beyond loopback.
  bool insecure = false;  // GPUDICT_INSECURE=1

  // How long Connect waits for a server that neither answers nor refuses.
  absl::Duration connect_timeout = absl::Seconds(5);
  // How long a call is sent again while the server is away or overloaded.
  absl::Duration retry_for = absl::Seconds(60);
  // The deadline of each call but Export.
  absl::Duration call_timeout = absl::InfiniteDuration();

  // Opened as they are needed.
  int connections = 4;
  // Input is cut into calls of at most this many rows and, in either direction, about this many
  // bytes. Each call is atomic.
  uint64_t call_rows = uint64_t{1} << 20;
  uint64_t call_bytes = uint64_t{4} << 20;
  // The same for Sort and EncodeSegments, which gain from large calls.
  uint64_t stateless_call_bytes = uint64_t{128} << 20;
};

}  // namespace gpudict::client
