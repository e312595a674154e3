// Fills a dictionary under a temporary name, then gives it its real name in one step.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/cpp/client.h"

namespace gpudict::client {

// How temporary names begin. A process that is killed leaves its temporary behind.
inline constexpr std::string_view kStagingPrefix = ".staging-";

// DICTIONARY_EXISTS if a dictionary has `name`.
absl::Status CheckNameFree(const Client& client, std::string_view name);

class Staging {
 public:
  // Unless `replace`, fails now, and again in Publish, if `name` is taken.
  static absl::StatusOr<Staging> Begin(const Client& client, std::string_view name,
                                       const Spec& spec, bool replace, uint64_t capacity = 0);

  Staging(Staging&& other) noexcept;
  Staging& operator=(Staging&&) = delete;
  // Drops the temporary unless it was published.
  ~Staging();

  // The dictionary to fill. Neither this nor Publish may be called once Publish has succeeded.
  const Dictionary& dictionary() const { return *temporary_; }
  absl::StatusOr<Dictionary> Publish();

 private:
  Staging(Dictionary temporary, std::string_view name, bool replace);

  std::optional<Dictionary> temporary_;
  std::string name_;
  bool replace_;
};

}  // namespace gpudict::client
