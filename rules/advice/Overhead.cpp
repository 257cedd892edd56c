// A sample is judged by all the library's frames between it and the user's
// line, inlined or not. The innermost may be nameless, as memcpy's variants and
// malloc's helpers are in a stripped libc, but their callers are exported or
// come from headers.
#include "rules/advice/Overhead.h"

#include "profiler/profile/Symbols.h"
#include "profiler/profile/UserCode.h"

using llvm::StringRef;

namespace tma {
namespace {

/// A generous cost of one fault, for kernel time that was not sampled.
constexpr double SecondsPerFault = 5e-6;

bool startsWithAny(StringRef Name, std::initializer_list<StringRef> Starts) {
  return llvm::any_of(Starts, [&](StringRef S) { return Name.starts_with(S); });
}

/// A mark besides those of Overhead: the frame adds to a container.
constexpr unsigned Appending = OwnCode << 1;

unsigned marksOf(const FunctionName &Function) {
  const StringRef Name = Function.Base;
  if (startsWithAny(Name,
                    {"_M_realloc_", "_M_mutate", "_M_rehash", "_M_range_insert",
                     "_M_insert_aux", "__grow_by", "__push_back_slow",
                     "__emplace_back_slow", "__do_rehash"}))
    return Growing;
  if (startsWithAny(Name.ltrim('_'),
                    {"malloc", "calloc", "realloc", "free", "cfree",
                     "libc_malloc", "libc_calloc", "libc_free", "int_malloc",
                     "int_free", "operator new", "operator delete", "allocate",
                     "deallocate"}))
    return Allocating;
  if (Function.Role == FunctionName::Copier ||
      Function.Role == FunctionName::Destructor ||
      startsWithAny(Name.ltrim('_'),
                    {"memcpy", "memmove", "M_construct", "M_assign", "M_append",
                     "M_replace", "substr"}))
    return Copying;
  if (Name == "push_back" || Name == "emplace_back")
    return Appending;
  return Function.Role == FunctionName::Constructor ||
                 Name.contains("construct")
             ? +Building
             : 0;
}

class Accountant {
public:
  explicit Accountant(const Profile &P) : P(P), Names(functionNamesOf(P)) {}

  Bill Items;

  /// The stack starts with its innermost call.
  void charge(llvm::ArrayRef<CodeAddress> Stack, double Share, unsigned Marks) {
    bool IsCalled = false, IsNamed = false;
    for (const CodeAddress Address : Stack) {
      const Instruction *Code = P.instructionAt(Address);
      const StringRef Module = Address.Module == NoIndex
                                   ? StringRef()
                                   : P.Modules[Address.Module].Path;
      Marks |= Module == "[kernel]" ? +Faulting : 0;
      for (const Frame &F :
           Code ? llvm::ArrayRef(Code->Frames) : llvm::ArrayRef<Frame>()) {
        const FunctionName *Name =
            F.Function == NoIndex ? nullptr : &Names[F.Function];
        if (F.File != NoIndex && F.Line != 0 && !isSystemPath(Module) &&
            !isSystemPath(P.Files[F.File].Path) &&
            !(Name && Name->isUnwritten())) {
          if (const auto Kind = kindOf(Marks, IsCalled, IsNamed))
            Items[{F.File, F.Line, *Kind}] += Share;
          return;
        }
        Marks |= Name ? marksOf(*Name) : 0;
        IsNamed |= Name && !Name->Base.empty();
      }
      IsCalled = true;
    }
  }

private:
  static std::optional<Overhead> kindOf(unsigned Marks, bool IsCalled,
                                        bool IsNamed) {
    // Frame pointers lose the caller of a leaf, and so the name of the growth.
    if (IsCalled && (Marks & ~Allocating) == Appending)
      return Growing;
    for (const Overhead Kind :
         {Faulting, Growing, Allocating, Copying, Building})
      if (Marks & Kind)
        return Kind;
    if (IsNamed)
      return std::nullopt;
    return IsCalled ? Copying : OwnCode;
  }

  const Profile &P;
  const std::vector<FunctionName> Names;
};

bool managesPages(const KernelEntry &Entry) {
  return Entry.Why == KernelEntry::Cause::MinorFault ||
         llvm::is_contained({"mmap", "munmap", "mremap", "brk", "madvise"},
                            Entry.Call);
}

} // namespace

Bill overheadOf(const Profile &P) {
  const Run &R = P.Recorded;
  const double Cpu = R.UserSeconds + R.SystemSeconds;
  const bool KernelWasSampled =
      !P.Events.empty() && P.Events.front().KernelCount > 0;
  const double Kernel =
      KernelWasSampled || Cpu <= 0 ? 0 : R.SystemSeconds / Cpu;

  Accountant Books(P);
  const double PerSample =
      (1 - Kernel) / double(std::max<uint64_t>(P.totalSamples(), 1));
  for (const StackNode &Top : P.Stacks) {
    if (Top.Samples == 0)
      continue;
    llvm::SmallVector<CodeAddress, 16> Stack{Top.Code};
    for (uint32_t At = Top.Caller; At != NoIndex; At = P.Stacks[At].Caller)
      Stack.push_back(P.Stacks[At].Code);
    Books.charge(Stack, double(Top.Samples) * PerSample, 0);
  }
  if (Kernel == 0)
    return Books.Items;

  // What the probes of the kernel did not see is put down to the faults.
  double Unseen = R.SystemSeconds, Faults = 0;
  for (const KernelEntry &Entry : R.Waits.InKernel) {
    Unseen -= Entry.Seconds;
    if (managesPages(Entry))
      Books.charge(Entry.Stack, Entry.Seconds / Cpu, Faulting);
  }
  for (const KernelEntry &Entry : R.Waits.Faults)
    Faults += double(Entry.Count);
  for (const KernelEntry &Entry : R.Waits.Faults)
    if (Unseen > 0 && Entry.Count > 0 && managesPages(Entry))
      Books.charge(Entry.Stack,
                   double(Entry.Count) *
                       std::min(SecondsPerFault, Unseen / Faults) / Cpu,
                   Faulting);
  return Books.Items;
}

Bill billFor(const Bill &All, const TextSpan &Text, unsigned Kinds) {
  Bill Part;
  for (const auto &Item :
       llvm::make_range(All.lower_bound({Text.File, Text.Begin.first, Growing}),
                        All.upper_bound({Text.File, Text.End.first, OwnCode})))
    if (std::get<Overhead>(Item.first) & Kinds)
      Part.insert(Item);
  return Part;
}

double totalOf(const Bill &Items, unsigned Kinds) {
  double Total = 0;
  for (const auto &[Key, Share] : Items)
    Total += std::get<Overhead>(Key) & Kinds ? Share : 0;
  return Total;
}

std::string describe(const Bill &Items) {
  constexpr std::pair<unsigned, const char *> Words[] = {
      {Growing, "growth"},
      {Allocating, "malloc and free"},
      {Copying | OwnCode, "copying and destroying"},
      {Building, "constructors"},
      {Faulting, "the kernel's paging"}};
  std::string Text;
  for (const auto &[Kinds, Word] : Words)
    if (const double Share = totalOf(Items, Kinds); Share >= 0.005)
      Text += llvm::formatv(Text.empty() ? "{0:P0} of the time in {1}"
                                         : ", {0:P0} in {1}",
                            Share, Word);
  return Text.empty() ? "under 1% of the time" : Text;
}

} // namespace tma
