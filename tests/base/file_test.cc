#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/descriptor.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

namespace fs = std::filesystem;

TEST(WriteFile, ADescriptorsNameAppendsAsItWasOpened) {
  const TemporaryFolder folder;
  const std::string log = folder.write("log", "old ");
  const Descriptor file(open(log.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  const std::string number = std::to_string(file.get());
  fs::create_symlink("/dev/fd/" + number, folder.path("link"));
  write_file("/dev/fd/" + number, "a");
  write_file("/proc/self/fd/" + number, "b");
  write_file(folder.path("link"), "c");
  EXPECT_EQ(read_file(log), "old abc");
}

TEST(WriteFile, ALinkStaysALink) {
  const TemporaryFolder folder;
  fs::create_symlink("target", folder.path("link"));
  for (const char* text : {"made", "replaced"}) {
    write_file(folder.path("link"), text);
    EXPECT_TRUE(fs::is_symlink(folder.path("link")));
    EXPECT_EQ(read_file(folder.path("target")), text);
  }
  fs::create_symlink("circle", folder.path("circle"));
  EXPECT_EQ(refusal([&] { write_file(folder.path("circle"), ""); }).reason(), "cannot_write");
}

TEST(WriteFile, TheOwnerAndTheModeStay) {
  SKIP_UNLESS(geteuid() == 0, "root");
  const TemporaryFolder folder;
  const std::string path = folder.write("theirs", "old");
  ASSERT_EQ(chown(path.c_str(), 1234, 5678), 0);
  ASSERT_EQ(chmod(path.c_str(), 0640), 0);
  write_file(path, "new");
  struct stat now = {};
  ASSERT_EQ(stat(path.c_str(), &now), 0);
  EXPECT_EQ(std::tuple(now.st_uid, now.st_gid, now.st_mode & 0777),
            std::tuple(1234U, 5678U, 0640U));
  EXPECT_EQ(read_file(path), "new");
}

}  // namespace
}  // namespace verbatim::testing
