#include "tests/support/child.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace gpudict::testing {
namespace {

int OrThrow(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

}  // namespace

std::string ProgramNamed(std::string_view name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

Child::Child(std::vector<std::string> words, Mode mode)
    : program_(words[0]), log_(OrThrow(memfd_create("log", MFD_CLOEXEC), "memfd_create")) {
  const bool is_isolated = mode == Mode::kIsolated;
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (is_isolated && std::string_view(*variable).starts_with("GPUDICT_")) continue;
    variables.push_back(*variable);
  }
  variables.push_back(nullptr);

  std::array<int, 2> ends{};
  OrThrow(pipe2(ends.data(), O_CLOEXEC), "pipe2");
  pid_ = OrThrow(fork(), "fork");
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDOUT_FILENO);
    if (is_isolated) dup2(log_, STDERR_FILENO);
    execvpe(arguments[0], arguments.data(), variables.data());
    _exit(127);
  }
  close(ends[1]);
  output_ = fdopen(ends[0], "r");
}

Child::~Child() {
  Stop(SIGKILL);
  std::fclose(output_);
  close(log_);
}

absl::StatusOr<std::string> Child::ReadAfter(std::string_view text) {
  for (std::array<char, 1 << 16> buffer{}; std::fgets(buffer.data(), buffer.size(), output_);) {
    const std::string_view line = buffer.data();
    if (const size_t at = line.find(text); at != std::string_view::npos) {
      return std::string(absl::StripAsciiWhitespace(line.substr(at + text.size())));
    }
  }
  const int code = Stop(0);
  return absl::UnknownError(
      absl::StrCat("exit code ", code, ": ", Log(), "(", program_, " did not print '", text, "')"));
}

int Child::Stop(int signal) {
  if (pid_ == 0) return -1;
  const pid_t pid = std::exchange(pid_, 0);
  kill(pid, signal);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string Child::Log() const {
  std::ifstream log(absl::StrCat("/proc/self/fd/", log_));
  return {std::istreambuf_iterator<char>(log), {}};
}

double Child::CpuSeconds() const {
  clockid_t clock = 0;
  errno = clock_getcpuclockid(pid_, &clock);
  timespec used{};
  OrThrow(errno != 0 ? -1 : clock_gettime(clock, &used), "clock_gettime");
  return absl::ToDoubleSeconds(absl::DurationFromTimespec(used));
}

absl::StatusOr<uint64_t> Child::Statistic(std::string_view file, std::string_view field) const {
  const std::string path = absl::StrCat("/proc/", pid_, "/", file);
  std::ifstream words(path);
  uint64_t value = 0;
  for (std::string word; words >> word;) {
    if (word == field && words >> value) return value;
  }
  return absl::NotFoundError(absl::StrCat(path, " has no ", field));
}

}  // namespace gpudict::testing
