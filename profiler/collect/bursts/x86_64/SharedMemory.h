// Memory that both the tracer and one traced process have mapped.
#pragma once

#include "profiler/collect/process/SyscallInjector.h"

#include "llvm/Support/Error.h"

namespace tma::x86 {

class SharedMemory {
public:
  static llvm::Expected<std::unique_ptr<SharedMemory>> create();
  SharedMemory(const SharedMemory &) = delete;
  SharedMemory &operator=(const SharedMemory &) = delete;
  ~SharedMemory();

  uint8_t *local() const { return Local; }
  /// Its address in the process, or 0 if it is not there.
  uint64_t remote() const { return Remote; }

  /// Succeeds without mapping anything if a signal, or something else that will
  /// pass, gets in the way.
  llvm::Error mapInto(StoppedThread &Thread, llvm::ArrayRef<Mapping> Mappings);
  void unmapFrom(StoppedThread &Thread, llvm::ArrayRef<Mapping> Mappings);

  /// Sets remote(). The process may have called exec, or mapped something over
  /// it.
  void findAmong(llvm::ArrayRef<Mapping> Mappings);
  /// A quick test that it is still there.
  bool isVisibleTo(pid_t Thread) const;
  /// For those who clean up after us.
  void setInUse(bool InUse);

  /// The address of memory that this profiler made, or 0 if there is none.
  static uint64_t leftBy(pid_t Profiler, llvm::ArrayRef<Mapping> Mappings);
  static bool isInUse(pid_t Thread, uint64_t Address);
  /// False if a signal came first.
  static bool unmap(StoppedThread &Thread, uint64_t Address,
                    llvm::ArrayRef<Mapping> Mappings);

private:
  SharedMemory(int Id, uint8_t *Local);

  int Id;
  uint8_t *Local;
  uint64_t Remote = 0;
  uint64_t Cookie;
  /// Attempts in a row to map it that have failed.
  unsigned Setbacks = 0;
};

} // namespace tma::x86
