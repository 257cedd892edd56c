// LLVM decodes a whole section at once, which takes long for a large library of
// which a run meets a few functions. So only the headers are indexed here, and
// LLVM is later shown a section of two records: one function's (its FDE) and
// the shared one that it refers to (its CIE).
#include "profiler/binary/EhFrame.h"

#include "llvm/DebugInfo/DWARF/DWARFDataExtractor.h"
#include "llvm/DebugInfo/DWARF/DWARFDebugFrame.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace tma {
namespace {

/// With the encoding of addresses that every x86-64 toolchain uses.
struct FdeHeader {
  support::ulittle32_t Length;      ///< Of what follows this field.
  support::ulittle32_t CieDistance; ///< Back from this field; 0 in a CIE.
  support::little32_t Start;        ///< Relative to this field.
  support::ulittle32_t Size;
};

const FdeHeader &headerOf(StringRef Record) {
  return *reinterpret_cast<const FdeHeader *>(Record.data());
}

} // namespace

EhFrame::EhFrame(StringRef Section, uint64_t SectionAddress)
    : Section(Section), SectionAddress(SectionAddress) {
  StringRef Record;
  for (uint32_t Offset = 0; !(Record = recordAt(Offset)).empty();
       Offset += Record.size()) {
    if (Record.size() < sizeof(FdeHeader) || headerOf(Record).CieDistance == 0)
      continue;
    const FdeHeader &H = headerOf(Record);
    const uint64_t Field = SectionAddress + Offset + offsetof(FdeHeader, Start);
    Entries.push_back({Field + H.Start, H.Size, Offset});
  }
  std::ranges::sort(Entries, {}, &Entry::Start);
}

StringRef EhFrame::recordAt(uint64_t Offset) const {
  const StringRef Rest = Section.substr(Offset);
  if (Rest.size() < sizeof(uint32_t))
    return "";
  return Rest.take_front(sizeof(uint32_t) +
                         support::endian::read32le(Rest.data()));
}

const EhFrame::Entry *EhFrame::entryAt(uint64_t Address) const {
  auto Found = std::ranges::upper_bound(Entries, Address, {}, &Entry::Start);
  if (Found == Entries.begin())
    return nullptr;
  --Found;
  return Address - Found->Start < Found->Size ? &*Found : nullptr;
}

std::optional<AddressRange> EhFrame::functionAt(uint64_t Address) const {
  if (const Entry *E = entryAt(Address))
    return AddressRange(E->Start, E->Start + E->Size);
  return std::nullopt;
}

EhFrame::FunctionRows EhFrame::decodeFunctionAt(uint64_t Address) const {
  const Entry *E = entryAt(Address);
  if (!E)
    return {};
  constexpr size_t Link = offsetof(FdeHeader, CieDistance);
  const StringRef Fde = recordAt(E->Offset);
  const StringRef Cie = recordAt(E->Offset + Link - headerOf(Fde).CieDistance);

  FunctionRows Result;
  append_range(Result.Bytes, Cie);
  append_range(Result.Bytes, Fde);
  support::endian::write32le(&Result.Bytes[Cie.size() + Link],
                             Cie.size() + Link);
  // Placed so that the FDE keeps its address, to which its start is relative.
  DWARFDebugFrame Pair(Triple::x86_64, /*IsEH=*/true,
                       SectionAddress + E->Offset - Cie.size());
  const StringRef Bytes(Result.Bytes.data(), Result.Bytes.size());
  if (errorToBool(Pair.parse(
          DWARFDataExtractor(Bytes, /*IsLittleEndian=*/true, sizeof Address))))
    return {};
  for (const dwarf::FrameEntry &Record : Pair) {
    const auto *Function = dyn_cast<dwarf::FDE>(&Record);
    if (!Function || Function->getInitialLocation() != E->Start)
      continue;
    if (auto Table = expectedToOptional(dwarf::createUnwindTable(Function))) {
      Result.Rows.assign(std::move_iterator(Table->begin()),
                         std::move_iterator(Table->end()));
      Result.IsSignalFrame =
          Function->getLinkedCIE()->getAugmentationString().contains('S');
    }
  }
  return Result;
}

const dwarf::UnwindRow *EhFrame::FunctionRows::rowAt(uint64_t Address) const {
  const auto After = std::ranges::upper_bound(Rows, Address, {},
                                              &dwarf::UnwindRow::getAddress);
  return After == Rows.begin() ? nullptr : &*std::prev(After);
}

} // namespace tma
