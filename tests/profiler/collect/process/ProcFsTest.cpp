#include "profiler/collect/process/ProcFs.h"

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>

using namespace testing;

namespace tma {
namespace {

TEST(ProcFs, ParsesMappings) {
  EXPECT_THAT(
      parseMappings(
          "1000-3000 r-xp 00026000 fe:00 12     /my libs/a b.so (deleted)\n"
          "7f00-8f00 rw-s 00000000 00:00 0 \n"),
      ElementsAre(
          Mapping{0x1000, 0x3000, 0x26000, 12, true, false, true, false, true,
                  "/my libs/a b.so"},
          Mapping{0x7f00, 0x8f00, 0, 0, true, true, false, true, false, ""}));
}

TEST(ProcFs, ThreadNameCannotFakeItsState) {
  std::thread([] {
    prctl(PR_SET_NAME, "a) S (b");
    EXPECT_TRUE(isRunning(getpid(), gettid()));
    EXPECT_THAT(threadsOf(getpid()), IsSupersetOf({getpid(), gettid()}));
    EXPECT_EQ(ProcFields::status(gettid()).number("Tgid"), getpid());
  }).join();
}

TEST(ProcFs, FindsGrandchildren) {
  int Ready[2], Done[2];
  ASSERT_TRUE(pipe(Ready) == 0 && pipe(Done) == 0);
  const pid_t Child = fork();
  if (Child == 0) {
    close(Done[1]);
    const pid_t Grandchild = fork();
    char None = 0;
    _exit((Grandchild && write(Ready[1], &Grandchild, sizeof(pid_t)) < 0) ||
          read(Done[0], &None, 1));
  }
  pid_t Grandchild = 0;
  ASSERT_GT(read(Ready[0], &Grandchild, sizeof(pid_t)), 0);
  EXPECT_THAT(descendantsOf(getpid()), ElementsAre(Child, Grandchild));
  close(Done[1]);
  waitpid(Child, nullptr, 0);

  EXPECT_THAT(readMappings(Child), IsEmpty());
  EXPECT_THAT(threadsOf(Child), IsEmpty());
  EXPECT_FALSE(isRunning(Child, Child));
}

TEST(ProcFs, ReadsUpToAnUnreadablePage) {
  const size_t Page = getpagesize();
  auto *Pages = static_cast<char *>(
      mmap(nullptr, 2 * Page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  munmap(Pages + Page, Page);
  const auto End = reinterpret_cast<uint64_t>(Pages + Page);
  EXPECT_THAT(readArray<uint64_t>(getpid(), End - 16, 10), ElementsAre(0, 0));
  EXPECT_FALSE(readValue<char>(getpid(), End));
}

} // namespace
} // namespace tma
