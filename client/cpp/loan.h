// Lends a caller's memory to gRPC, which may hold it a little past the end of a call.
#pragma once

#include <future>
#include <memory>
#include <string_view>

#include "absl/strings/cord.h"

namespace gpudict::client {

class Loan {
 public:
  enum class Mode { kShare, kCopy };

  explicit Loan(Mode mode = Mode::kShare) : mode_(mode) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  // Waits until every Cord from Lend, and every copy of one, is gone.
  ~Loan() {
    if (!token_) return;
    const std::future<void> returned = token_->returned.get_future();
    token_.reset();
    returned.wait();
  }

  absl::Cord Lend(std::string_view bytes) {
    if (mode_ == Mode::kCopy || bytes.size() < kWorthSharing) return absl::Cord(bytes);
    if (!token_) token_ = std::make_shared<Token>();
    return absl::MakeCordFromExternal(bytes, [token = token_] {});
  }

 private:
  static constexpr size_t kWorthSharing = 16 << 10;

  struct Token {
    std::promise<void> returned;
    ~Token() { returned.set_value(); }
  };

  Mode mode_;
  std::shared_ptr<Token> token_;
};

}  // namespace gpudict::client
