#include "profiler/binary/SymbolTable.h"

using namespace llvm;

namespace tma {

SymbolTable::SymbolTable(const ElfImage &Image) {
  const object::ELFObjectFileBase &Object = Image.object();
  const auto All = Object.symbols();
  for (const object::ELFSymbolRef S :
       All.empty() ? Object.getDynamicSymbolIterators() : All) {
    if (S.getSize() == 0 || (S.getELFType() != ELF::STT_FUNC &&
                             S.getELFType() != ELF::STT_GNU_IFUNC))
      continue;
    const auto Start = expectedToOptional(S.getAddress());
    const auto Name = expectedToOptional(S.getName());
    if (Start && *Start && Name)
      Symbols.push_back({*Start, S.getSize(), Name->split('@').first});
  }
  // Of several names for one function keep the plainest: malloc, and not
  // __libc_malloc.
  std::ranges::sort(Symbols, {}, [](const Symbol &S) {
    return std::tuple(S.Start, S.Name.starts_with("__"), S.Name.size(), S.Name);
  });
  const auto Aliases = std::ranges::unique(Symbols, {}, &Symbol::Start);
  Symbols.erase(Aliases.begin(), Aliases.end());
}

const SymbolTable::Symbol *SymbolTable::functionAt(uint64_t Address) const {
  auto Found = std::ranges::upper_bound(Symbols, Address, {}, &Symbol::Start);
  if (Found == Symbols.begin())
    return nullptr;
  --Found;
  return Address - Found->Start < Found->Size ? &*Found : nullptr;
}

} // namespace tma
