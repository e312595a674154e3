#include "client/cli/shell/interrupt.h"

#include <csignal>
#include <mutex>
#include <thread>

namespace gpudict::cli {
namespace {

std::mutex mutex;
std::list<std::function<void()>> clean_ups;

void AwaitSignal(sigset_t signals) {
  int received = 0;
  sigwait(&signals, &received);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  // Held to the end, so that a job which trips over a clean-up does not go on to report that.
  const std::lock_guard lock(mutex);
  for (const auto& clean_up : clean_ups) clean_up();
  raise(received);
}

}  // namespace

void HandleInterrupts() {
  // These two then arrive as errors of the write, which unwind like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(AwaitSignal, signals).detach();
}

OnInterrupt::OnInterrupt(std::function<void()> clean_up) {
  const std::lock_guard lock(mutex);
  entry_ = clean_ups.insert(clean_ups.end(), std::move(clean_up));
}

OnInterrupt::~OnInterrupt() {
  const std::lock_guard lock(mutex);
  clean_ups.erase(entry_);
}

}  // namespace gpudict::cli
