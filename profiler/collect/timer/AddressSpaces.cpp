#include "profiler/collect/timer/AddressSpaces.h"

using namespace llvm;

namespace tma {

void AddressSpace::splitAt(uint64_t Address) {
  const auto Found = Regions.upper_bound(Address);
  if (Found == Regions.end() || Found->second.Start >= Address)
    return;
  Region &Upper = Found->second;
  Regions.emplace(Address, Upper);
  Upper.FileOffset += Address - Upper.Start;
  Upper.Start = Address;
}

void AddressSpace::map(const Mapping &M, Binaries::File *File) {
  splitAt(M.Start);
  splitAt(M.End);
  Regions.erase(Regions.upper_bound(M.Start), Regions.upper_bound(M.End));
  Regions.emplace(M.End, Region{M.Start, M.FileOffset, File,
                                M.Path.starts_with(SystemVSegment)});
}

void AddressSpace::map(pid_t Process, const Mapping &M) {
  map(M, Files->open(Process, M));
}

const AddressSpace::Region *AddressSpace::regionAt(uint64_t Address) const {
  const auto Found = Regions.upper_bound(Address);
  return Found != Regions.end() && Found->second.Start <= Address
             ? &Found->second
             : nullptr;
}

CodeAddress AddressSpace::resolve(uint64_t Address) const {
  const Region *R = regionAt(Address);
  if (!R || !R->File)
    return {};
  return Files->codeAt(*R->File, Address - R->Start + R->FileOffset);
}

AddressSpace &AddressSpaces::of(pid_t Process, pid_t Thread) {
  const auto Known = Spaces.find(Process);
  // By thread, because the main one may have exited.
  return Known != Spaces.end() ? Known->second
                               : reset(Process, readMappings(Thread));
}

AddressSpace &AddressSpaces::known(pid_t Process) {
  return Spaces.try_emplace(Process, Files).first->second;
}

AddressSpace &AddressSpaces::reset(pid_t Process, ArrayRef<Mapping> Mappings) {
  AddressSpace &Space =
      Spaces.insert_or_assign(Process, AddressSpace(Files)).first->second;
  for (const Mapping &M : Mappings)
    if (M.Executable)
      Space.map(Process, M);
  return Space;
}

void AddressSpaces::fork(pid_t Parent, pid_t Child) {
  Spaces.insert_or_assign(Child, of(Parent, Parent));
}

void AddressSpaces::exit(pid_t Process) {
  Spaces.erase(Process);
  Exited.push_back(Process);
}

void AddressSpaces::rereadAll() {
  for (const pid_t Process : alive())
    if (const std::vector<Mapping> Now = readMappings(Process); !Now.empty())
      reset(Process, Now);
}

std::vector<pid_t> AddressSpaces::alive() const {
  const auto Processes = make_first_range(Spaces);
  return {Processes.begin(), Processes.end()};
}

} // namespace tma
