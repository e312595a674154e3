// Lets ThreadSanitizer judge code that uses the packaged Abseil, which is not instrumented.
// Compiled with hidden visibility, so that the libraries keep their own mutex.
#include <thread>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"

// A polling mutex whose atomics the sanitizer sees. It does not work with absl::CondVar.
void absl::Mutex::lock() {
  while (mu_.exchange(1, std::memory_order_acquire) != 0) std::this_thread::yield();
}

// Inline without the sanitizer, and so absent from the library.
#ifdef ABSL_HAVE_THREAD_SANITIZER
void absl::Mutex::Dtor() {}
#endif

void absl::Mutex::unlock() { mu_.store(0, std::memory_order_release); }

bool absl::Mutex::AwaitCommon(const Condition& cond, synchronization_internal::KernelTimeout t) {
  while (!cond.Eval()) {
    if (t.ToChronoDuration().count() == 0) return false;
    unlock();
    SleepFor(Microseconds(50));
    lock();
  }
  return true;
}

bool absl::Mutex::LockWhenCommon(const Condition& cond, synchronization_internal::KernelTimeout t,
                                 bool /*write*/) {
  lock();
  return AwaitCommon(cond, t);
}

// Abseil counts references to Cords and Statuses unseen, so its frees would look like races.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_options() {
  return "ignore_noninstrumented_modules=1";
}
