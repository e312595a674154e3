// The server's own log, on stderr. Never give it a token, a key or a value.
#pragma once

#include <string_view>

namespace gpudict::server {

void LogInfo(std::string_view message);
void LogWarning(std::string_view message);
void LogError(std::string_view message);

// info, warning, error or off.
void SetLogLevel(std::string_view level);

}  // namespace gpudict::server
