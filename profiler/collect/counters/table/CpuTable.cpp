#include "profiler/collect/counters/table/CpuTable.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace tma::pmu {
namespace {

/// The table is part of the program, so a fault in it is a bug.
void require(bool Valid, StringRef Text) {
  if (!Valid)
    reportFatalInternalError("the table of CPUs cannot say '" + Text + "'");
}

uint64_t numberIn(StringRef Text, unsigned Radix = 10) {
  uint64_t Number = 0;
  require(!Text.getAsInteger(Radix, Number), Text);
  return Number;
}

/// "0-3", "0" or "none".
uint32_t counterMask(StringRef Text) {
  if (Text == "none")
    return 0;
  return (2U << numberIn(Text.take_back())) -
         (1U << numberIn(Text.take_front()));
}

EventRole roleNamed(StringRef Name) {
  const EventRole Role = StringSwitch<EventRole>(Name)
                             .Case("time", EventRole::Time)
                             .Case("l3_miss", EventRole::L3Miss)
                             .Case("mispredict", EventRole::Mispredict)
                             .Case("access", EventRole::MemoryAccess)
                             .Case("operation", EventRole::Operation)
                             .Default(EventRole::Other);
  require(Role != EventRole::Other, Name);
  return Role;
}

void setProperty(EventKind &E, StringRef Word) {
  const auto [Key, Text] = Word.split('=');
  if (bool *Flag = StringSwitch<bool *>(Word)
                       .Case("sure", &E.IsSure)
                       .Case("steady", &E.IsSteady)
                       .Case("imported", &E.IsImported)
                       .Case("branches", &E.HasBranches)
                       .Default(nullptr))
    *Flag = true;
  else if (Key == "also")
    append_range(E.Aliases, split(Text, ','));
  else if (Key == "type")
    E.Code.Type = numberIn(Text);
  else if (Key == "pmu")
    E.Pmu = Text;
  else if (Key == "needs")
    E.Needs = Text;
  else if (Key == "on")
    E.Counters = counterMask(Text);
  else if (Key == "role")
    E.Role = roleNamed(Text);
  else if (Key == "every")
    E.Period = numberIn(Text);
  else if (const auto [Code, Mask] = Word.split('/'); !Mask.empty())
    require(E.Code.apply(("event=0x" + Code).str()) &&
                E.Code.apply(("umask=0x" + Mask).str()),
            Word);
  else
    require(E.Code.apply(Word), Word);
}

class TableReader {
public:
  void read(StringRef Text) {
    while (!Text.empty()) {
      // A statement goes on over lines that are indented.
      size_t End = Text.find('\n');
      while (End != StringRef::npos && Text.substr(End + 1).starts_with(" "))
        End = Text.find('\n', End + 1);
      const StringRef Statement = Text.take_front(End).trim();
      Text = Text.substr(End).substr(1);
      if (!Statement.empty() && !Statement.starts_with("#"))
        take(Statement);
    }
  }

  std::vector<Cpu> Entries;

private:
  void take(StringRef Statement) {
    const auto [Keyword, Untrimmed] = getToken(Statement);
    const StringRef Rest = Untrimmed.ltrim();
    if (Keyword == "cpu")
      return Entries.push_back({.Name = Rest});
    Cpu &C = Entries.back();
    SmallVector<StringRef> Words;
    SplitString(Rest, Words);
    require(!Words.empty(), Statement);
    if (Rest.starts_with("="))
      C.Formulas[Keyword] = Rest.drop_front();
    else if (Keyword == "like")
      inherit(C, Rest);
    else if (Keyword == "ids")
      C.Ids = Rest;
    else if (Keyword == "pmu")
      C.Pmu = Rest;
    else if (Keyword == "counters")
      C.Counters = numberIn(Rest);
    else if (Keyword == "sample")
      C.Sampled[Words.front()].assign(Words.begin() + 1, Words.end());
    else {
      require(Keyword == "event", Statement);
      EventKind &E = eventOf(C, Words.front());
      for (const StringRef Word : drop_begin(Words))
        setProperty(E, Word);
    }
  }

  /// An event that is there already is amended.
  static EventKind &eventOf(Cpu &C, StringRef Name) {
    const auto Found =
        find_if(C.Events, [&](const EventKind &E) { return E.Name == Name; });
    return Found != C.Events.end() ? *Found
                                   : C.Events.emplace_back(EventKind{Name});
  }

  void inherit(Cpu &C, StringRef Name) const {
    const auto Base =
        find_if(Entries, [&](const Cpu &Other) { return Other.Name == Name; });
    require(Base != Entries.end(), Name);
    C.Counters = std::max(C.Counters, Base->Counters);
    append_range(C.Events, Base->Events);
    for (const auto &Formula : Base->Formulas)
      C.Formulas[Formula.first()] = Formula.second;
    C.Sampled.insert(Base->Sampled.begin(), Base->Sampled.end());
  }
};

template <typename Range, typename Predicate>
auto *firstOf(const Range &All, Predicate Fits) {
  const auto Found = find_if(All, Fits);
  return Found == All.end() ? nullptr : &*Found;
}

} // namespace

const EventKind *Cpu::find(StringRef EventName) const {
  const auto Matches = [&](StringRef S) { return isSameName(S, EventName); };
  return firstOf(Events, [&](const EventKind &E) {
    return Matches(E.Name) || any_of(E.Aliases, Matches);
  });
}

const EventKind *Cpu::find(const Encoding &Code) const {
  return firstOf(Events, [&](const EventKind &E) {
    return E.Code == Code && E.Pmu.empty() && Code != Encoding();
  });
}

const EventKind *Cpu::find(const Spelling &Event) const {
  if (Event.HasMore)
    return nullptr;
  if (Event.Terms.empty())
    return find(Event.Name);
  const std::optional<Encoding> Code = encode(Event);
  return Code ? find(*Code) : nullptr;
}

std::optional<Encoding> Cpu::encode(const Spelling &Event) const {
  const EventKind *Base = find(Event.Name);
  if (Event.HasMore || (Event.Name.empty() ? Event.Terms.empty() : !Base))
    return std::nullopt;
  Encoding Code = Base ? Base->Code : Encoding();
  for (const StringRef Term : Event.Terms)
    Code.apply(Term);
  return Code;
}

ArrayRef<Cpu> allCpus() {
  static const std::vector<Cpu> Table = [] {
    TableReader Reader;
    for (const StringRef Text : {IntelCpus, OtherCpus, GenericCpu})
      Reader.read(Text);
    erase_if(Reader.Entries, [](const Cpu &C) { return C.Ids.empty(); });
    return std::move(Reader.Entries);
  }();
  return Table;
}

const Cpu *cpuNamed(StringRef Name) {
  return firstOf(allCpus(), [&](const Cpu &C) { return C.Name == Name; });
}

std::string identify(StringRef CpuId) {
  CpuId = CpuId.trim();
  if (uint64_t Midr = 0;
      CpuId.starts_with("0x") && !CpuId.getAsInteger(0, Midr))
    return formatv("{0}-{1:X-3}-r{2}p{3}",
                   (Midr >> 24 & 0xff) == 0x41 ? "Arm" : "Other",
                   Midr >> 4 & 0xfff, Midr >> 20 & 0xf, Midr & 0xf);
  SmallVector<StringRef> Parts;
  SplitString(CpuId, Parts, ",-");
  Parts.resize(4, "0");
  const unsigned Radix = CpuId.contains(',') ? 10 : 16;
  unsigned Model = 0, Stepping = 0;
  if (Parts[2].getAsInteger(Radix, Model) ||
      Parts[3].getAsInteger(Radix, Stepping))
    return "";
  return formatv("{0}-{1}-{2:X-2}-{3:X-}", Parts[0], Parts[1], Model, Stepping);
}

const Cpu &findCpu(StringRef CpuId, StringRef Pmu) {
  const std::string Id = identify(CpuId);
  return *firstOf(allCpus(), [&](const Cpu &C) {
    return (C.Pmu.empty() || C.Pmu == Pmu || !Pmu.starts_with("cpu_")) &&
           Regex(("^" + C.Ids).str()).match(Id);
  });
}

} // namespace tma::pmu
