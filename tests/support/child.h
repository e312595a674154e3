// A program that a test or a benchmark runs, and that never outlives the thread that started it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace gpudict::testing {

// The path of a program that lies beside the running one.
std::string ProgramNamed(std::string_view name);

class Child {
 public:
  // An isolated one sees no GPUDICT_* variables, and its standard error goes to Log.
  enum class Mode { kInheriting, kIsolated };

  // The first word is looked up on PATH. A program that cannot be run exits with 127.
  explicit Child(std::vector<std::string> words, Mode mode = Mode::kInheriting);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  // Kills it if it still runs.
  ~Child();

  // Skips its standard output up to a line that has `text`, and gives what follows that there. If
  // it exits first, the error has its exit code and its log.
  absl::StatusOr<std::string> ReadAfter(std::string_view text);
  // Sends the signal and waits. Gives the exit code, or 128 plus the signal that ended it.
  int Stop(int signal);

  std::string Log() const;
  // What all its threads have used so far.
  double CpuSeconds() const;
  // The number after `field` in a file of /proc/PID, such as "VmRSS:" in "status".
  absl::StatusOr<uint64_t> Statistic(std::string_view file, std::string_view field) const;

 private:
  std::string program_;
  pid_t pid_ = 0;
  FILE* output_ = nullptr;
  int log_ = -1;
};

}  // namespace gpudict::testing
