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

void addSuccessors(const Instruction &Last, const ProgramCode &Code,
                   Leads &Queue) {
  if (const std::optional<uint64_t> Target = Last.target())
    Queue.push_back(*Target);
  else if (const auto Slot = Last.ripRelativeAddress();
           Slot && Last.Kind != Flow::Straight)
    append_range(Queue, Code.read<uint64_t>(*Slot, 1)); // Into another library.
  if (Last.Kind != Flow::Jump && Last.Kind != Flow::Return)
    Queue.push_back(Last.end());
}

/// Addresses that the code takes: of callbacks, and of jump tables.
void addReferences(const Instruction &I, Leads &Queue) {
  if (const auto Address = I.ripRelativeAddress();
      Address && I.Info.mnemonic == ZYDIS_MNEMONIC_LEA)
    Queue.push_back(*Address);
  for (const ZydisDecodedOperand &O : I.operands())
    if (O.type == ZYDIS_OPERAND_TYPE_MEMORY &&
        O.mem.base == ZYDIS_REGISTER_NONE && O.mem.scale == sizeof(uint64_t))
      Queue.push_back(O.mem.disp.value);
}

/// Adds Base + entry, for as long as that is code.
template <typename Entry>
void addTable(uint64_t Table, uint64_t Base, const ProgramCode &Code,
              Leads &Queue) {
  constexpr size_t MostEntries = 256;
  for (const Entry Value : Code.read<Entry>(Table, MostEntries)) {
    if (!Code.isTranslatable(Base + Value))
      return;
    Queue.push_back(Base + Value);
  }
}

/// Returns the work done, in instructions.
int follow(uint64_t Lead, const ProgramCode &Code, CodeCache &Cache,
           Leads &Queue) {
  if (!Code.isTranslatable(Lead)) {
    addTable<uint64_t>(Lead, 0, Code, Queue);
    addTable<int32_t>(Lead, Lead, Code, Queue);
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
  addSuccessors(Source.Instructions.back(), Code, Queue);
  for (const Instruction &I : Source.Instructions)
    addReferences(I, Queue);
  return static_cast<int>(Source.Instructions.size());
}

} // namespace

Leads leadsOfThread(const Registers &R, const ProgramCode &Code) {
  constexpr size_t StackWords = 128;
  Leads Found = {R.pc()};
  copy_if(readArray<uint64_t>(Code.process(), R.stackPointer(), StackWords),
          std::back_inserter(Found),
          [&](uint64_t Word) { return Code.isTranslatable(Word); });
  Found.insert(Found.end(),
               {R.rbx, R.rbp, R.r12, R.r13, R.r14, R.r15, R.rax, R.rcx, R.rdx,
                R.rsi, R.rdi, R.r8, R.r9, R.r10, R.r11});
  return Found;
}

void explore(Leads &Queue, int Budget, const ProgramCode &Code,
             CodeCache &Cache) {
  while (!Queue.empty() && Budget > 0 && Cache.hasRoom()) {
    const uint64_t Lead = Queue.front();
    Queue.pop_front();
    if (!Cache.entryFor(Lead))
      Budget -= follow(Lead, Code, Cache, Queue);
  }
}

} // namespace tma::x86
