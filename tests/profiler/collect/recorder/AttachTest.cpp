// Whether a recording joins its program late depends on the kernel's mood, so
// these tests do it themselves.
#include "profiler/collect/Child.h"
#include "profiler/collect/timer/PerfSampler.h"
#include "tests/profiler/Scratch.h"

using namespace std::chrono_literals;

namespace tma {
namespace {

class Attaching : public Scratch {
protected:
  void start(std::vector<std::string> Command) {
    Program = {.Command = std::move(Command), .Directory = Root};
    Running = orThrow(Child::fork(Program));
    ASSERT_FALSE(Running->start());
  }

  Launch Program;
  std::unique_ptr<Child> Running;
  ProfileBuilder Builder{Root};
  Binaries Files{Builder};
  AddressSpaces Spaces{Files};
};

TEST_F(Attaching, FindsOldAndNewThreadsAndSamplesEachOnce) {
  shell("gcc -O2 $TESTS/collect/recorder/Inputs/subject.c -o app; mkfifo gate");
  // One process is there before we join, and makes its threads just afterwards.
  start({"sh", "-c", "./app pause gate threads; ./app work"});
  std::ofstream Gate(path("gate"));
  auto Timer = sampleWithPerf(std::move(*EventRings::open()), Running->id(),
                              Joining::Now, Spaces);
  ASSERT_TRUE(Timer);
  Gate.close();

  std::map<pid_t, uint64_t> Milliseconds;
  for (bool Ended = false; !Ended;) {
    Ended = Running->endsWithin((*Timer)->patience());
    (*Timer)->collect([&](const Sample &S) {
      const CodeAddress Code =
          Spaces.of(S.Process, S.Thread)
              .resolve(S.Registers.Values[RegisterFile::Pc]);
      if (S.By == Sample::Trigger::Timer && Code.Module != NoIndex)
        Milliseconds[S.Thread] += S.Weight;
    });
  }
  std::erase_if(Milliseconds, [](auto Entry) { return Entry.second < 20; });
  EXPECT_EQ(Milliseconds.size(), 4U);
  for (const auto &[Thread, Sampled] : Milliseconds)
    EXPECT_NEAR(Sampled, 100, 45);
  EXPECT_THAT((*Timer)->Limitations, testing::IsEmpty());
}

TEST_F(Attaching, NamesAProgramThatHasAlreadyEnded) {
  shell("cp /bin/true app");
  start({"./app"});
  while (!Running->endsWithin(10ms))
    ;
  Files.nameProgram(Running->id(), Running->file());
  EXPECT_EQ(Builder.finish().Modules.at(0).Path, path("app"));
}

} // namespace
} // namespace tma
