#include "client/cpp/backup.h"

#include <atomic>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "client/cli/commands/commands.h"
#include "client/cli/files/draft.h"
#include "client/cli/files/inputs.h"

namespace gpudict::cli {
namespace {

struct BackupArguments {
  std::string path;
  std::vector<std::string> names;
  bool replace = false;
  bool check = false;
};

auto ShowProgress(Console& console, std::string_view activity, std::atomic<uint64_t>& total) {
  return [&, activity](uint64_t entries) {
    console.Progress(activity, total += entries, std::nullopt);
  };
}

absl::Status Report(Console& console, std::string_view verb,
                    const std::vector<client::Info>& infos) {
  Json dictionaries = Json::array();
  uint64_t entries = 0;
  for (const client::Info& info : infos) {
    dictionaries.push_back({{"name", info.name}, {"size", info.size}});
    entries += info.size;
  }
  return console.Confirm({{"dictionaries", dictionaries}, {"rows", entries}},
                         absl::StrCat(verb, " ", Grouped(infos.size()),
                                      infos.size() == 1 ? " dictionary" : " dictionaries", " with ",
                                      Grouped(entries), entries == 1 ? " entry." : " entries."));
}

absl::Status Backup(const BackupArguments& args, Session& session) {
  if (args.path == kStandardStream || std::filesystem::is_directory(args.path) ||
      std::filesystem::is_other(args.path)) {
    return UsageError("a backup is written to a regular file; give its path");
  }
  GPUDICT_ASSIGN_OR_RETURN(const client::Client client, session.Connect());
  // Inside a hidden folder, so that an interrupt also removes the library's own temporary.
  const std::filesystem::path path =
      std::filesystem::weakly_canonical(std::filesystem::absolute(args.path));
  Draft draft(path.parent_path());
  GPUDICT_ASSIGN_OR_RETURN(const auto hidden, Within(args.path, draft.Add(path.filename())));
  std::atomic<uint64_t> copied = 0;
  GPUDICT_ASSIGN_OR_RETURN(
      const auto infos,
      client::Backup(client, hidden,
                     {args.names, ShowProgress(session.console, "Backing up", copied)}));
  GPUDICT_RETURN_IF_ERROR(Within(args.path, draft.Publish()));
  return Report(session.console, "Backed up", infos);
}

absl::Status Restore(const BackupArguments& args, Session& session) {
  GPUDICT_RETURN_IF_ERROR(Inputs::List({args.path}).status());
  if (args.check) {
    GPUDICT_ASSIGN_OR_RETURN(const auto infos, client::VerifyBackup(args.path));
    return Report(session.console, "The backup is sound:", infos);
  }
  GPUDICT_ASSIGN_OR_RETURN(const client::Client client, session.Connect());
  std::atomic<uint64_t> copied = 0;
  GPUDICT_ASSIGN_OR_RETURN(const auto infos,
                           client::Restore(client, args.path,
                                           {args.names, args.replace,
                                            ShowProgress(session.console, "Restoring", copied)}));
  return Report(session.console, "Restored", infos);
}

}  // namespace

void AddBackupCommands(Program& program) {
  auto [backup, backup_args] = program.Add<BackupArguments>(
      "backup", "Copy dictionaries from a live server to a file",
      {"gpudict backup all.gpudict", "gpudict backup some.gpudict users prices"}, Backup);
  backup.Add("FILE", backup_args.path, "The file to write").Required();
  backup.Add("NAME", backup_args.names, "The dictionaries; all by default");

  auto [restore, restore_args] = program.Add<BackupArguments>(
      "restore", "Copy dictionaries from a backup to a live server",
      {"gpudict restore all.gpudict", "gpudict restore all.gpudict prices --replace",
       "gpudict restore all.gpudict --check"},
      Restore);
  restore.Add("FILE", restore_args.path, "The backup").Required();
  const Flag names = restore.Add("NAME", restore_args.names, "The dictionaries; all by default");
  const Flag replace = restore.Add("--replace", restore_args.replace, "Replace those that exist");
  restore.Add("--check", restore_args.check, "Only verify the file, which needs no server")
      .Excludes(names)
      .Excludes(replace);
}

}  // namespace gpudict::cli
