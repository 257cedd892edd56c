// This is System V shared memory, because a process can map that with one call
// and without a file descriptor, which it might count, run out of, or reuse
// from another thread. Linux lets a removed segment be attached for as long as
// somebody has it mapped, so none outlives a killed profiler.
#include "profiler/collect/bursts/x86_64/SharedMemory.h"

#include "profiler/collect/bursts/x86_64/Layout.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"

#include <random>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>

using namespace llvm;

namespace tma::x86 {
namespace {

// The gap between the libraries and the stack, beyond the stack's reach. The
// kernel hands out no addresses there, so the program's own mappings fall where
// they always would, and ThreadSanitizer counts it as the application's.
// Gives 0, for the kernel's choice, if there is no such gap.
uint64_t choosePlace(pid_t Thread, ArrayRef<Mapping> Mappings) {
  constexpr uint64_t Margin = 4 << 20;
  const Mapping *Stack = findMapping(Mappings, "[stack]");
  rlimit Limit = {};
  if (!Stack || Stack == Mappings.begin() ||
      prlimit(Thread, RLIMIT_STACK, nullptr, &Limit) != 0)
    return 0;
  const uint64_t Place = std::prev(Stack)->End + Margin;
  const uint64_t End = Place + layout::Size + Margin;
  return End < Stack->Start && Limit.rlim_cur < Stack->End - End ? Place : 0;
}

/// A program that root has started may have become another user since.
void giveToOwnerOf(pid_t Thread, int Id) {
  struct stat Process = {};
  shmid_ds Segment = {};
  if (stat(procPath(Thread, "").c_str(), &Process) != 0 ||
      shmctl(Id, IPC_STAT, &Segment) != 0)
    return;
  Segment.shm_perm.uid = Process.st_uid;
  shmctl(Id, IPC_SET, &Segment);
}

/// The address of a whole segment that looks like ours, and whose id fits.
uint64_t findSegment(ArrayRef<Mapping> Mappings, function_ref<bool(int)> Fits) {
  const auto *Found = find_if(Mappings, [&](const Mapping &M) {
    return M.Path.starts_with("/SYSV") && M.End - M.Start == layout::Size &&
           M.Writable && M.Executable && Fits(static_cast<int>(M.Inode));
  });
  return Found == Mappings.end() ? 0 : Found->Start;
}

} // namespace

Expected<std::unique_ptr<SharedMemory>> SharedMemory::create() {
  const int Id = shmget(IPC_PRIVATE, layout::Size, S_IRWXU | SHM_NORESERVE);
  void *Local = Id < 0 ? MAP_FAILED : shmat(Id, nullptr, 0);
  const std::string Failure = sys::StrError();
  shmctl(Id, IPC_RMID, nullptr);
  if (Local == MAP_FAILED)
    return createStringError("System V shared memory is not available (" +
                             Failure +
                             "); check the limits that `ipcs -l` shows");
  madvise(Local, layout::Size, MADV_DONTFORK);
  return std::unique_ptr<SharedMemory>(
      new SharedMemory(Id, static_cast<uint8_t *>(Local)));
}

SharedMemory::SharedMemory(int Id, uint8_t *Local)
    : Id(Id), Local(Local), Cookie(std::mt19937_64(std::random_device()())()) {
  reinterpret_cast<State *>(Local)->Cookie = Cookie;
}

SharedMemory::~SharedMemory() { shmdt(Local); }

Error SharedMemory::mapInto(StoppedThread &Thread, ArrayRef<Mapping> Mappings) {
  if (!findMapping(Mappings, "[vdso]"))
    return createStringError("it has no vDSO; boot without vdso=0");
  // There, our id would name some other segment.
  if (!sys::fs::equivalent(procPath(Thread.id(), "ns/ipc"),
                           "/proc/thread-self/ns/ipc"))
    return createStringError("it is in another IPC namespace; run the profiler "
                             "inside its container");
  giveToOwnerOf(Thread.id(), Id);

  SyscallInjector Injector(Thread, Mappings);
  const int64_t Result =
      Injector
          .call({SYS_shmat,
                 {static_cast<uint64_t>(Id), choosePlace(Thread.id(), Mappings),
                  SHM_EXEC}})
          .value_or(0);
  // The place has just been taken, or the program is at its limit for now.
  constexpr unsigned Patience = 8;
  if ((Result == -EINVAL || Result == -ENOMEM) && ++Setbacks < Patience)
    return Error::success();
  if (Result < 0)
    return createStringError("it cannot map the tracer's code (" +
                             sys::StrError(static_cast<int>(-Result)) +
                             "); raise `ulimit -v` and `ulimit -l`, and allow "
                             "it executable shared memory");
  Remote = Result;
  Setbacks = 0;
  if (Remote)
    Injector.call({SYS_madvise, {Remote, layout::Size, MADV_DONTFORK}});
  return Error::success();
}

bool SharedMemory::unmap(StoppedThread &Thread, uint64_t Address,
                         ArrayRef<Mapping> Mappings) {
  // Unlike munmap, this cannot hit anything of the program's.
  return SyscallInjector(Thread, Mappings)
      .call({SYS_shmdt, {Address}})
      .has_value();
}

void SharedMemory::unmapFrom(StoppedThread &Thread,
                             ArrayRef<Mapping> Mappings) {
  if (unmap(Thread, Remote, Mappings))
    Remote = 0;
}

void SharedMemory::findAmong(ArrayRef<Mapping> Mappings) {
  Remote = findSegment(Mappings, [&](int Found) { return Found == Id; });
}

uint64_t SharedMemory::leftBy(pid_t Profiler, ArrayRef<Mapping> Mappings) {
  return findSegment(Mappings, [&](int Id) {
    shmid_ds Segment = {};
    return shmctl(Id, IPC_STAT, &Segment) == 0 && Segment.shm_cpid == Profiler;
  });
}

void SharedMemory::setInUse(bool InUse) {
  reinterpret_cast<State *>(Local)->InUse = InUse;
}

bool SharedMemory::isInUse(pid_t Thread, uint64_t Address) {
  return readValue<uint32_t>(Thread, Address + layout::InUse) != 0U;
}

bool SharedMemory::isVisibleTo(pid_t Thread) const {
  return readValue<uint64_t>(Thread, Remote + offsetof(State, Cookie)) ==
         Cookie;
}

} // namespace tma::x86
