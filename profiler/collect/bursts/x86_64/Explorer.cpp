// A burst that reaches untranslated code must stop the thread or end, so the
// tracer guesses where the program is going. A wrong guess costs only our own
// time: even data that is translated as code never runs unless the program
// jumps to that very address.
#include "profiler/collect/bursts/x86_64/Explorer.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace tma::x86 {
namespace {

/// Takes an address, and how many calls away it is.
using Found = function_ref<void(uint64_t, unsigned)>;

void addSuccessors(const Instruction &Last, const ProgramCode &Code,
                   Found Add) {
  if (const std::optional<uint64_t> Target = Last.target())
    Add(*Target, Last.Kind == Flow::Call);
  else if (const auto Slot = Last.ripRelativeAddress();
           Slot && Last.Kind != Flow::Straight)
    for (const uint64_t InLibrary : Code.read<uint64_t>(*Slot, 1))
      Add(InLibrary, Last.Kind == Flow::Call);
  if (Last.Kind != Flow::Jump && Last.Kind != Flow::Return)
    Add(Last.end(), 0);
  // Only data may lead to a function, so try the next one in the file.
  constexpr uint64_t FunctionAlignment = 16;
  if (Last.Kind == Flow::Return)
    Add(alignTo(Last.end(), FunctionAlignment), Leads::Far);
}

/// Addresses that the code takes: of callbacks, and of jump tables.
void addReferences(const Instruction &I, const ProgramCode &Code, Found Add) {
  if (const auto Address = I.ripRelativeAddress();
      Address && I.Info.mnemonic == ZYDIS_MNEMONIC_LEA)
    Add(*Address, Code.isTranslatable(*Address));
  for (const ZydisDecodedOperand &O : I.operands())
    if (O.type == ZYDIS_OPERAND_TYPE_MEMORY &&
        O.mem.base == ZYDIS_REGISTER_NONE && O.mem.scale == sizeof(uint64_t))
      Add(O.mem.disp.value, 0);
}

/// Adds Base + entry, for as long as that is code.
template <typename Entry>
void addTable(uint64_t Table, uint64_t Base, const ProgramCode &Code,
              Found Add) {
  constexpr size_t MostEntries = 256;
  for (const Entry Value : Code.read<Entry>(Table, MostEntries)) {
    if (!Code.isTranslatable(Base + Value))
      return;
    Add(Base + Value, 0);
  }
}

/// Returns the work done, in instructions.
int follow(uint64_t Lead, const ProgramCode &Code, CodeCache &Cache,
           Found Add) {
  if (Cache.entryFor(Lead))
    return 0;
  if (!Code.isTranslatable(Lead)) {
    addTable<uint64_t>(Lead, 0, Code, Add);
    addTable<int32_t>(Lead, Lead, Code, Add);
    constexpr int CostOfReading = 4;
    return CostOfReading;
  }
  const auto Words = Code.read<uint64_t>(alignDown(Lead, sizeof(uint64_t)),
                                         SourceBlock::MostWords);
  const SourceBlock Source(Lead, Words, [&](uint64_t Address) {
    return !Code.isTranslatable(Address) || Cache.entryFor(Address);
  });
  if (Source.Instructions.empty())
    return 1;
  Cache.add(Source);
  addSuccessors(Source.Instructions.back(), Code, Add);
  for (const Instruction &I : Source.Instructions)
    addReferences(I, Code, Add);
  return static_cast<int>(Source.Instructions.size());
}

} // namespace

void Leads::add(Lead New) {
  constexpr size_t MostLeads = 16 << 10;
  std::deque<uint64_t> &Peers = ByCalls[std::min(New.Calls, Far)];
  Peers.push_back(New.Address);
  if (Peers.size() > MostLeads)
    Peers.pop_front();
}

void Leads::addAll(ArrayRef<uint64_t> Addresses, unsigned Calls) {
  for (const uint64_t Address : Addresses)
    add({Address, Calls});
}

std::optional<Leads::Lead> Leads::take(bool EvenGuesses) {
  for (auto [Calls, Peers] : enumerate(ByCalls))
    if (!Peers.empty() && (Calls < Far || EvenGuesses)) {
      const Lead Oldest{Peers.front(), unsigned(Calls)};
      Peers.pop_front();
      return Oldest;
    }
  return std::nullopt;
}

std::vector<uint64_t> leadsOfThread(const Registers &R,
                                    const ProgramCode &Code) {
  constexpr size_t StackWords = 128;
  std::vector<uint64_t> Places = {R.pc()};
  copy_if(readArray<uint64_t>(Code.process(), R.stackPointer(), StackWords),
          std::back_inserter(Places),
          [&](uint64_t Word) { return Code.isTranslatable(Word); });
  Places.insert(Places.end(),
                {R.rbx, R.rbp, R.r12, R.r13, R.r14, R.r15, R.rax, R.rcx, R.rdx,
                 R.rsi, R.rdi, R.r8, R.r9, R.r10, R.r11});
  return Places;
}

void explore(Leads &Queue, int Budget, const ProgramCode &Code,
             CodeCache &Cache) {
  while (Budget > 0 && Cache.hasRoom()) {
    const std::optional<Leads::Lead> From = Queue.take(Cache.isHalfEmpty());
    if (!From)
      return;
    Budget -=
        follow(From->Address, Code, Cache, [&](uint64_t To, unsigned Calls) {
          Queue.add({To, From->Calls + Calls});
        });
  }
}

void exploreNext(uint64_t Address, int Budget, const ProgramCode &Code,
                 CodeCache &Cache, Leads &Later) {
  SmallVector<uint64_t, 32> Queue = {Address};
  size_t Done = 0;
  while (Done < Queue.size() && Budget > 0 && Cache.hasRoom())
    Budget -=
        follow(Queue[Done++], Code, Cache, [&](uint64_t To, unsigned Calls) {
          if (Calls < Leads::Far)
            Queue.push_back(To);
          else
            Later.add({To, Calls});
        });
  Later.addAll(ArrayRef(Queue).drop_front(Done));
}

} // namespace tma::x86
