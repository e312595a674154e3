// Lets each command declare its flags beside its code, while only one file compiles CLI11.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace gpudict::cli {

struct Session;

class Flag {
 public:
  explicit Flag(CLI::Option* option) : option_(option) {}

  Flag Required() const;
  Flag OneOf(const std::vector<std::string>& choices) const;
  Flag Needs(Flag other) const;
  Flag Excludes(Flag other) const;

 private:
  CLI::Option* option_;
};

// The flags of one command. A `syntax` is as in the help: "NAME", "--limit N", "-o,--output OUT".
class Flags {
 public:
  explicit Flags(CLI::App* command, std::string heading = "OPTIONS")
      : command_(command), heading_(std::move(heading)) {}

  // The same command, for flags that the help lists under another heading.
  Flags Under(std::string heading) const { return Flags(command_, std::move(heading)); }

  Flag Add(const std::string& syntax, bool& target, const std::string& help) const;
  Flag Add(const std::string& syntax, std::string& target, const std::string& help) const;
  Flag Add(const std::string& syntax, std::vector<std::string>& target,
           const std::string& help) const;
  // T is std::string, int64_t, uint64_t or double.
  template <typename T>
  Flag Add(const std::string& syntax, std::optional<T>& target, const std::string& help) const;

 private:
  CLI::Option* AddOption(const std::string& syntax, const std::string& help,
                         std::function<bool(std::string)> take) const;

  CLI::App* command_;
  std::string heading_;
};

class Program {
 public:
  Program(const std::string& description, const std::string& footer);
  ~Program();

  // Flags that every command takes, before or after its name.
  Flags flags() const { return Flags(app_.get()); }

  // Gives the command's flags, and the arguments that they are to fill in for `run`.
  template <typename Arguments>
  std::pair<Flags, Arguments&> Add(const std::string& name, const std::string& description,
                                   const std::vector<std::string>& examples,
                                   absl::Status (*run)(const Arguments&, Session&)) {
    auto arguments = std::make_shared<Arguments>();
    return {AddCommand(name, description, examples,
                       [=](Session& session) { return run(*arguments, session); }),
            *arguments};
  }

  // Runs the command that the command line names, or prints the help that it asks for.
  absl::Status Run(int argc, char** argv, Session& session);

 private:
  using Runner = std::function<absl::Status(Session&)>;
  Flags AddCommand(const std::string& name, const std::string& description,
                   const std::vector<std::string>& examples, Runner run);

  std::unique_ptr<CLI::App> app_;
  std::vector<std::pair<CLI::App*, Runner>> commands_;
};

}  // namespace gpudict::cli
