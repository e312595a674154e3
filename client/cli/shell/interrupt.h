// Removes unfinished work when the program is told to stop.
#pragma once

#include <functional>
#include <list>

namespace gpudict::cli {

// From now on SIGINT, SIGTERM and SIGHUP run the clean-ups and then end the program; a second
// signal ends it at once. Call this before any thread starts.
void HandleInterrupts();

// Has `clean_up` run, on another thread, if such a signal comes while this object exists.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<void()> clean_up);
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;
  ~OnInterrupt();

 private:
  std::list<std::function<void()>>::iterator entry_;
};

}  // namespace gpudict::cli
