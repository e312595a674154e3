// A dictionary that has a temporary name until it is complete.
#pragma once

#include <memory>
#include <string_view>

#include "client/cli/shell/errors.h"
#include "client/cli/shell/interrupt.h"
#include "client/cpp/staging.h"

namespace gpudict::cli {

// A client::Staging that is also dropped if the program is interrupted.
class Staged {
 public:
  static absl::StatusOr<std::unique_ptr<Staged>> Begin(const client::Client& client,
                                                       std::string_view name,
                                                       const client::Spec& spec, bool replace,
                                                       uint64_t capacity = 0) {
    GPUDICT_ASSIGN_OR_RETURN(client::Staging staging,
                             client::Staging::Begin(client, name, spec, replace, capacity));
    return std::make_unique<Staged>(std::move(staging));
  }

  explicit Staged(client::Staging staging)
      : on_interrupt_([temporary = staging.dictionary()] { temporary.Drop().IgnoreError(); }),
        staging_(std::move(staging)) {}

  const client::Dictionary& dictionary() const { return staging_.dictionary(); }
  absl::Status Publish() { return staging_.Publish().status(); }

 private:
  OnInterrupt on_interrupt_;
  client::Staging staging_;
};

}  // namespace gpudict::cli
