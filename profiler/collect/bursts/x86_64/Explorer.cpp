// A burst that reaches untranslated code must wait or end, so the tracer
// guesses where the program is going: a search for shortest paths from the code
// that is known to run, in which the length of an edge is how unlikely it is. A
// wrong guess costs only our own time. Even data that is translated as code
// never runs unless the program jumps to that very address.
#include "profiler/collect/bursts/x86_64/Explorer.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace tma::x86 {
namespace {

/// What an edge adds to the doubt. Compilers make the likelier way of a branch
/// fall through, unless it closes a loop.
enum Step : unsigned {
  Certain = 0,
  Likely = 1,
  Unlikely = 2,
  TableEntry = 3,
  AddressTaken = 3,
  NextInFile = 8,
};

void addSuccessors(const RecordFormat &Block,
                   function_ref<void(uint64_t, unsigned)> Add) {
  constexpr uint64_t FunctionAlignment = 16;
  const bool IsBranch = Block.Kind == Flow::Conditional;
  if (Block.Target && !IsBranch)
    Add(Block.Target, Certain);
  else if (Block.Target)
    Add(Block.Target, Block.Target < Block.End ? Likely : Unlikely);
  // Only data may lead to a function, so try the next one in the file.
  if (Block.Kind == Flow::Return)
    Add(alignTo(Block.End, FunctionAlignment), NextInFile);
  else if (Block.Kind != Flow::Jump)
    Add(Block.End, IsBranch ? Likely : Certain);
}

} // namespace

void Explorer::addLead(uint64_t Address, unsigned Doubt) {
  constexpr size_t MostLeads = 256 << 10;
  std::deque<uint64_t> &Peers = ByDoubt[std::min(Doubt, MostDoubt)];
  Peers.push_back(Address);
  if (Peers.size() > MostLeads)
    Peers.pop_front();
}

std::vector<uint64_t> Explorer::newCodeIn(ArrayRef<uint8_t> Stack) const {
  std::vector<uint64_t> Places;
  for (; Stack.size() >= sizeof(uint64_t);
       Stack = Stack.drop_front(sizeof(uint64_t)))
    if (const uint64_t Word = support::endian::read64le(Stack.data());
        Code.isTranslatable(Word) && Cache.doubtOf(Word) != 0)
      Places.push_back(Word);
  return Places;
}

void Explorer::addThread(const Registers &R) {
  constexpr size_t StackBytes = 1024;
  addLead(R.pc());
  for (const uint64_t Caller : newCodeIn(
           readArray<uint8_t>(Code.process(), R.stackPointer(), StackBytes)))
    addLead(Caller);
  for (const uint64_t Value :
       {R.rbx, R.rbp, R.r12, R.r13, R.r14, R.r15, R.rax, R.rcx, R.rdx, R.rsi,
        R.rdi, R.r8, R.r9, R.r10, R.r11})
    addLead(Value, Likely);
}

/// Addresses that the code takes: of library functions, of callbacks, and of
/// jump tables.
void Explorer::addReferences(const Instruction &I, Found Add) const {
  const std::optional<uint64_t> Address = I.ripRelativeAddress();
  if (Address && I.Kind != Flow::Straight)
    for (const uint64_t InLibrary : Code.read<uint64_t>(*Address, 1))
      Add(InLibrary, Certain);
  else if (Address && I.Info.mnemonic == ZYDIS_MNEMONIC_LEA)
    Add(*Address, Code.isTranslatable(*Address) ? AddressTaken : Certain);
  for (const ZydisDecodedOperand &O : I.operands())
    if (O.type == ZYDIS_OPERAND_TYPE_MEMORY &&
        O.mem.base == ZYDIS_REGISTER_NONE && O.mem.scale == sizeof(uint64_t))
      Add(O.mem.disp.value, Certain);
}

/// Adds Base + entry, for as long as that is code.
template <typename Entry>
void Explorer::addTable(uint64_t Table, uint64_t Base, Found Add) const {
  constexpr size_t MostEntries = 256;
  for (const Entry Value : Code.read<Entry>(Table, MostEntries)) {
    if (!Code.isTranslatable(Base + Value))
      return;
    Add(Base + Value, TableEntry);
  }
}

int Explorer::follow(uint64_t Lead, unsigned Doubt, Found Add) {
  if (Cache.entryFor(Lead)) {
    const RecordFormat *Likelier = Cache.lowerDoubt(Lead, Doubt);
    if (Likelier)
      addSuccessors(*Likelier, Add);
    return Likelier ? 1 : 0;
  }
  if (!Code.isTranslatable(Lead)) {
    addTable<uint64_t>(Lead, 0, Add);
    addTable<int32_t>(Lead, Lead, Add);
    constexpr int CostOfReading = 4;
    return CostOfReading;
  }
  const auto Words = Code.read<uint64_t>(alignDown(Lead, sizeof(uint64_t)),
                                         SourceBlock::MostWords);
  const SourceBlock Source(Lead, Words, [&](uint64_t Address) {
    return !Code.isTranslatable(Address);
  });
  if (Source.Instructions.empty())
    return 1;
  addSuccessors(Cache.add(Source, Doubt), Add);
  for (const Instruction &I : Source.Instructions)
    addReferences(I, Add);
  return static_cast<int>(Source.Instructions.size());
}

int Explorer::explore(int Budget) {
  // Leads that turn out to be known cost a little too.
  constexpr int LeadsPerInstruction = 8;
  int Done = 0;
  for (unsigned Doubt = 0, Leads = 0; Done < Budget && Doubt <= MostDoubt &&
                                      Cache.hasRoom(/*ForGuess=*/Doubt > 0);) {
    std::deque<uint64_t> &Peers = ByDoubt[Doubt];
    if (Peers.empty()) {
      ++Doubt;
      continue;
    }
    const uint64_t Lead = Peers.front();
    Peers.pop_front();
    Done += follow(Lead, Doubt, [&](uint64_t To, unsigned More) {
      // Code that runs together is translated together.
      if (More == Certain)
        Peers.push_front(To);
      else
        addLead(To, Doubt + More);
    });
    Done += ++Leads % LeadsPerInstruction == 0;
  }
  return Done;
}

void Explorer::exploreFrom(uint64_t Address, int Budget) {
  SmallVector<std::pair<uint64_t, unsigned>, 32> Queue = {{Address, 0}};
  size_t Done = 0;
  while (Done < Queue.size() && Budget > 0 && Cache.hasRoom()) {
    const auto [Lead, Doubt] = Queue[Done++];
    Budget -= follow(Lead, Doubt, [&](uint64_t To, unsigned More) {
      if (More < NextInFile)
        Queue.emplace_back(To, Doubt + More);
      else
        addLead(To, Doubt + More);
    });
  }
  for (const auto &[Lead, Doubt] : drop_begin(Queue, Done))
    addLead(Lead, Doubt);
}

} // namespace tma::x86
