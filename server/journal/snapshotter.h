// Writes snapshots in the background while calls go on.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "server/journal/database.h"

namespace gpudict::server {

// Names and receipts are taken when a snapshot starts. Each dictionary is captured later, in a turn
// of its own between calls, so the host holds a copy of only one at a time.
class Snapshotter {
 public:
  using Done = std::function<void(const absl::Status&)>;
  // Has a function run, some time later, on the thread that uses the database.
  using Schedule = std::function<void(std::function<void()>)>;

  Snapshotter(Database& database, Schedule schedule)
      : database_(database), schedule_(std::move(schedule)) {}

  // These three are for the database's thread.
  // `done` hears, on any thread, of a snapshot that starts after this call.
  void Request(Done done);
  // Starts a snapshot if one is requested or due.
  void Poll();
  // Starts no more, and gives up the one that is running. Join before the thread stops.
  void Stop();

  void Join();

 private:
  struct Plan;

  absl::Status Write(Plan& plan);
  absl::Status WriteDictionary(storage::SnapshotWriter& writer, journal::Record& record);

  Database& database_;
  Schedule schedule_;
  std::vector<Done> requests_;
  bool running_ = false;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace gpudict::server
