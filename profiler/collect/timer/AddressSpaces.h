// Which code lies where in each of the recorded processes.
#pragma once

#include "profiler/collect/timer/Binaries.h"

#include <map>

namespace tma {

class AddressSpace {
public:
  struct Region {
    uint64_t Start;
    uint64_t FileOffset;
    /// Null for code that was made at run time.
    Binaries::File *File;
    /// It holds the burst tracer's translations, which are the only code that
    /// anyone keeps in System V shared memory.
    bool IsOurs;
  };

  explicit AddressSpace(Binaries &Files) : Files(&Files) {}

  /// These replace what was there.
  void map(const Mapping &M, Binaries::File *File);
  void map(pid_t Process, const Mapping &M);

  /// Null if there is no code at the address.
  const Region *regionAt(uint64_t Address) const;
  /// All code outside files is one place, with no module.
  CodeAddress resolve(uint64_t Address) const;

private:
  void splitAt(uint64_t Address);

  Binaries *Files;
  /// By their ends.
  std::map<uint64_t, Region> Regions;
};

class AddressSpaces {
public:
  explicit AddressSpaces(Binaries &Files) : Files(Files) {}

  /// A process that was not seen to begin is read from /proc.
  AddressSpace &of(pid_t Process, pid_t Thread);
  /// Such a process begins empty.
  AddressSpace &known(pid_t Process);
  AddressSpace &reset(pid_t Process, llvm::ArrayRef<Mapping> Mappings = {});
  void fork(pid_t Parent, pid_t Child);
  void exit(pid_t Process);
  /// For when changes may have been missed.
  void rereadAll();

  std::vector<pid_t> alive() const;
  /// The processes that have exited since the last call.
  std::vector<pid_t> takeExited() { return std::exchange(Exited, {}); }

private:
  Binaries &Files;
  std::map<pid_t, AddressSpace> Spaces;
  std::vector<pid_t> Exited;
};

} // namespace tma
