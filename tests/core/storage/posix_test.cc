// The store on the real file system.
#include <cstdlib>
#include <filesystem>

#include "tests/core/storage/store_fixture.h"

namespace gpudict::storage {
namespace {

using ::testing::HasSubstr;
using Permissions = std::filesystem::perms;

class PosixTest : public StoreTest {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(root.data()), nullptr);
    options.directory = root + "/state/gpudict";
    ASSERT_OK(Open(PosixFileSystem()));
  }

  void TearDown() override {
    store.reset();
    std::filesystem::remove_all(root);
  }

  std::string root = ::testing::TempDir() + "gpudict-XXXXXX";
};

TEST_F(PosixTest, KeepsRecordsInFilesThatOnlyTheOwnerCanRead) {
  const std::string large = RandomBytes(9 << 20, 1);
  ASSERT_OK(Write({"a"}));
  ASSERT_OK(Snapshot({large}));
  // More pieces than one system call takes.
  absl::Cord scattered;
  for (size_t at = 0; at < large.size(); at += 1024) {
    scattered.Append(absl::MakeCordFromExternal(std::string_view(large).substr(at, 1024), [] {}));
  }
  store->Append(scattered);
  ASSERT_OK(Open(PosixFileSystem()));
  EXPECT_TRUE(snapshot_records == Records{large});
  EXPECT_TRUE(log_records == Records{large});

  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    EXPECT_EQ(entry.status().permissions(),
              entry.is_directory() ? Permissions::owner_all
                                   : Permissions::owner_read | Permissions::owner_write)
        << entry.path();
  }
}

TEST_F(PosixTest, ASecondStoreIsKeptOutUntilTheFirstCloses) {
  std::unique_ptr<Store> first = std::move(store);
  EXPECT_THAT(Open(PosixFileSystem()).message(), HasSubstr(options.directory + " is in use"));
  first.reset();
  EXPECT_OK(Open(PosixFileSystem()));
}

TEST_F(PosixTest, APathThatIsAFileIsNamed) {
  options.directory += "/lock";
  EXPECT_THAT(Open(PosixFileSystem()).message(),
              HasSubstr(options.directory + "/lock: Not a directory"));
}

}  // namespace
}  // namespace gpudict::storage
