// Addresses are compared as integers: C leaves the order of unrelated pointers
// undefined, and a range that no iteration touches need not exist.
//
// Rows behind a table of pointers are apart if they ascend, which is how
// allocators hand them out. Rows in any other order take the fallback, since a
// test that admits them would have to sort.
#include "rules/analysis/rewrite/Guard.h"

using namespace clang;
using llvm::formatv;
using llvm::StringRef;

namespace tma::analysis {
namespace {

constexpr size_t LongestTest = 60;

void addOnce(std::vector<std::string> &List, std::string Item) {
  if (!llvm::is_contained(List, Item))
    List.push_back(std::move(Item));
}

/// The variable, and the member within it if the place is in one.
std::vector<StringRef> namesOf(const Place &Where) {
  std::vector<StringRef> Names;
  if (Where.Declared)
    Names.push_back(Where.Declared->getName());
  for (const Step &S : llvm::reverse(Where.Steps))
    if (S.Member && !S.Member->getName().starts_with("_M_") &&
        !S.Member->getName().empty()) {
      Names.push_back(S.Member->getName());
      break;
    }
  return Names.empty() ? std::vector<StringRef>{"this"} : Names;
}

std::string shortName(const Place &Where) {
  return llvm::join(namesOf(Where), ".");
}

std::string allOf(llvm::ArrayRef<std::string> Clauses) {
  const std::string OneLine = llvm::join(Clauses, " && ");
  return OneLine.size() <= LongestTest ? OneLine : llvm::join(Clauses, " &&\n");
}

} // namespace

const std::string &Guard::flag() {
  if (Flag.empty())
    Flag = Text.freshName("is_safe", Whole);
  return Flag;
}

std::string Guard::address(StringRef Pointer) const {
  return Spell.cast(AddressType, Pointer, "reinterpret_cast");
}

Guard::Bytes Guard::bytesOf(const Extent &Touched, const Polynomial &Row) {
  Place Storage = Touched.Storage;
  if (Touched.Rows)
    Storage.Steps[Touched.Rows->Step].Index = Row;
  if (Storage.Steps.empty()) {
    const std::string Start = address(Spell.addressOf(Storage));
    return {Start, Start + " + sizeof " + Spell.place(Storage)};
  }
  const Place Holder = Storage.prefix(Storage.Steps.size() - 1);
  const std::string Data = Spell.dataOf(Holder);
  const bool WasCast = !Holder.type().isNull() &&
                       Holder.type()->isPointerType() &&
                       !Storage.type()->isArrayType() &&
                       plain(Holder.type()->getPointeeType()) != Storage.type();
  const std::string Unit =
      WasCast
          ? "sizeof(" +
                Storage.type().getAsString(Nest.AST.getPrintingPolicy()) + ")"
      : StringRef(Data).starts_with("&") ? "sizeof " + Data.substr(1)
                                         : "sizeof *" + Data;
  const auto At = [&](const Polynomial &Index) {
    return address(Data) +
           (Index == 0 ? "" : " + " + Spell.multiple(Unit, Index));
  };
  if (Touched.Elements)
    return {At(Touched.Elements->first), At(Touched.Elements->second)};
  return {At(0), At(Nest.symbols().length(Holder))};
}

Guard::Bytes Guard::declare(const Extent &Touched) {
  const Bytes Range = bytesOf(Touched, 0);
  const std::string Stem =
      llvm::join(llvm::map_range(namesOf(Touched.Storage),
                                 [](StringRef Name) { return Name.trim('_'); }),
                 "_");
  const Bytes Names{Text.freshName(Stem + "_begin", Whole),
                    Text.freshName(Stem + "_end", Whole)};
  StringRef Length = Range.End;
  const std::string End = Length.consume_front(Range.Begin + " + ")
                              ? Names.Begin + " + " + Length.str()
                              : Range.End;
  Declarations.push_back(formatv("const {0} {1} = {2};\nconst {0} {3} = {4};",
                                 AddressType, Names.Begin, Range.Begin,
                                 Names.End, End));
  return Names;
}

const Symbol *Guard::rowCounter(unsigned Which, const Polynomial &End) {
  if (RowNames[Which].empty())
    RowNames[Which] = Text.freshName(Which == 0 ? "row" : "other", Whole);
  const Symbol *Size = End.asSymbol();
  const bool IsUnsigned =
      Size && !Size->Type.isNull() && Size->Type->isUnsignedIntegerType();
  return Nest.symbols().counter(
      RowNames[Which], IsUnsigned ? Nest.AST.UnsignedLongTy : Nest.AST.LongTy);
}

void Guard::addRowLoop(const Symbol *Row, const Polynomial &Begin,
                       const Polynomial &End, StringRef Test) {
  addOnce(Loops, formatv("for ({0} {1} = {2}; {3} && {4}; ++{1})\n{5}",
                         Row->Type.getAsString(), Row->Name, Spell.value(Begin),
                         flag(), Spell.test(End - Polynomial::of(Row) - 1, Row),
                         Text.indented(flag() + " = " + Test.str() + ";")));
}

void Guard::addAscending(const Extent &Table) {
  const Symbol *Row = rowCounter(0, Table.Rows->End);
  addRowLoop(Row, Table.Rows->Begin + 1, Table.Rows->End,
             bytesOf(Table, Polynomial::of(Row) - 1).End +
                 " <= " + bytesOf(Table, Polynomial::of(Row)).Begin);
}

void Guard::addMerge(const Extent &First, const Extent &Second) {
  const Polynomial Both =
      First.Rows->End == Second.Rows->End ? First.Rows->End : 0;
  const Symbol *R = rowCounter(0, Both);
  const Symbol *S = rowCounter(1, Both);
  const Bytes A = bytesOf(First, Polynomial::of(R));
  const Bytes B = bytesOf(Second, Polynomial::of(S));
  const std::string Head =
      formatv("for ({0} {1} = {2}, {3} = {4}; {5} && {6} && {7};)",
              R->Type.getAsString(), R->Name, Spell.value(First.Rows->Begin),
              S->Name, Spell.value(Second.Rows->Begin), flag(),
              Spell.test(First.Rows->End - Polynomial::of(R) - 1, R),
              Spell.test(Second.Rows->End - Polynomial::of(S) - 1, S));
  const std::string Body = formatv(
      "if ({0} <= {1})\n{2}\nelse if ({3} <= {4})\n{5}\nelse\n{6}", A.End,
      B.Begin, Text.indented("++" + R->Name + ";"), B.End, A.Begin,
      Text.indented("++" + S->Name + ";"),
      Text.indented(
          flag() + (Nest.AST.getLangOpts().CPlusPlus ? " = false;" : " = 0;")));
  Loops.push_back(Text.block(Head, Body));
}

bool Guard::add(const Preconditions &Needs) {
  // A limit that keeps an index from wrapping makes nothing safe to compute, so
  // it can go where the others imply it.
  Conjunction Kept = Needs.conditions();
  for (size_t Index = Kept.size(); Index-- > 0;) {
    Conjunction Rest = Kept;
    Rest.erase(Rest.begin() + static_cast<ptrdiff_t>(Index));
    if (Kept[Index].constantTerm() >= INT32_MAX &&
        Nest.solver().implies(Rest, Kept[Index]))
      Kept = std::move(Rest);
  }
  for (const Polynomial &Condition : Kept)
    Conditions.push_back(Spell.test(Condition));
  for (const std::string &Test : Conditions)
    addOnce(Sizes,
            StringRef(Test).contains("long") ? "the sizes allow it" : Test);
  for (const auto &[AnyRow, Length] : Needs.rowLengths()) {
    const Polynomial Rows =
        Nest.symbols().length(AnyRow.prefix(AnyRow.Steps.size() - 1));
    const Symbol *Counter = rowCounter(0, Rows);
    Place Row = AnyRow;
    Row.Steps.back().Index = Polynomial::of(Counter);
    addRowLoop(Counter, 0, Rows,
               Spell.test(Nest.symbols().length(Row) - Length));
    addOnce(Sizes, "the rows of '" + shortName(Row) + "' are long enough");
  }
  return !Spell.hasFailed();
}

bool Guard::add(const Separations &Apart) {
  const LangOptions &Language = Nest.AST.getLangOpts();
  for (const auto &[First, Second] : Apart.Objects) {
    Conditions.push_back(Spell.addressOf(First) +
                         " != " + Spell.addressOf(Second));
    addOnce(Overlaps,
            "'" + shortName(First) + "' is not '" + shortName(Second) + "'");
  }
  if (Apart.Pairs.empty())
    return !Spell.hasFailed();
  // Addresses are no constants, and C89 has no place for the rows' counters.
  if (Nest.isConstexpr() || (!Language.CPlusPlus && !Language.C99 &&
                             llvm::any_of(Apart.Extents, [](const Extent &E) {
                               return E.Rows.has_value();
                             })))
    return false;
  if (!Language.CPlusPlus11)
    AddressType =
        Text.include({"<stdint.h>", "<inttypes.h>"}, Whole.Begin, Includes)
            ? "uintptr_t"
            : "unsigned long";
  else
    AddressType =
        Text.include({"<cstdint>", "<cinttypes>"}, Whole.Begin, Includes)
            ? "std::uintptr_t"
            : "unsigned long";

  std::map<size_t, Bytes> Declared;
  const auto Named = [&](size_t Index) {
    if (!Declared.contains(Index))
      Declared[Index] = declare(Apart.Extents[Index]);
    return Declared[Index];
  };
  const auto AreApart = [](const Bytes &A, const Bytes &B) {
    return A.End + " <= " + B.Begin + " || " + B.End + " <= " + A.Begin;
  };
  for (auto [First, Second] : Apart.Pairs) {
    if (Apart.Extents[Second].Rows)
      std::swap(First, Second);
    const Extent &A = Apart.Extents[First];
    const Extent &B = Apart.Extents[Second];
    const std::pair<std::string, std::string> Names =
        std::minmax(shortName(A.Storage), shortName(B.Storage));
    addOnce(Overlaps, First == Second
                          ? "the rows of '" + Names.first + "' are distinct"
                          : "'" + Names.first + "' and '" + Names.second +
                                "' do not overlap");
    if (B.Rows) {
      addAscending(A);
      addAscending(B);
      if (First != Second)
        addMerge(A, B);
    } else if (A.Rows) {
      const Symbol *Row = rowCounter(0, A.Rows->End);
      addRowLoop(Row, A.Rows->Begin, A.Rows->End,
                 AreApart(bytesOf(A, Polynomial::of(Row)), Named(Second)));
    } else {
      const Bytes OfFirst = Named(First);
      Ranges.push_back(AreApart(OfFirst, Named(Second)));
    }
  }
  return !Spell.hasFailed();
}

std::string Guard::describe() const {
  std::vector<std::string> Parts = Overlaps;
  llvm::append_range(Parts, Sizes);
  if (Parts.size() == 1)
    return Parts.front();
  return llvm::join(llvm::drop_end(Parts), ", ") + " and " + Parts.back();
}

std::string Guard::around(StringRef Then, StringRef Else) {
  std::vector<std::string> Clauses = Ranges;
  if (Clauses.size() > 1)
    for (std::string &Clause : Clauses)
      Clause = formatv("({0})", Clause);
  const std::string Reason =
      Else.empty()
          ? ""
          : Text.comment(
                "Take the faster loops where they give the same result.") +
                "\n";
  if (Declarations.empty() && Loops.empty())
    return Reason + Text.ifElse(allOf(Conditions), Then, Else);

  std::vector<std::string> Lines = Declarations;
  if (Conditions.empty() && Loops.empty()) {
    Lines.push_back(Text.ifElse(allOf(Clauses), Then, Else));
    return Text.block("", Reason + llvm::join(Lines, "\n"));
  }
  const bool IsCxx = Nest.AST.getLangOpts().CPlusPlus;
  const auto Set = [&](bool Declares, llvm::ArrayRef<std::string> Tests) {
    const std::string Value =
        Tests.empty() ? (IsCxx ? "true" : "1") : allOf(Tests);
    const std::string Name =
        (Declares ? (IsCxx ? "bool " : "int ") : "") + flag();
    return Name +
           (StringRef(Value).contains('\n') ? " =\n" + Text.indented(Value)
                                            : " = " + Value) +
           ";";
  };
  if (Conditions.empty() || !Clauses.empty())
    Lines.push_back(Set(Conditions.empty(), Clauses));
  llvm::append_range(Lines, Loops);
  // The conditions come first: they are what makes the rest safe to compute.
  if (!Conditions.empty() && !Declarations.empty())
    Lines = {Text.ifElse(flag(), llvm::join(Lines, "\n"), "")};
  if (!Conditions.empty())
    Lines.insert(Lines.begin(), Set(true, Conditions));
  Lines.push_back(Text.ifElse(flag(), Then, Else));
  return Text.block("", Reason + llvm::join(Lines, "\n"));
}

} // namespace tma::analysis
