// Keeps threads that write different data off each other's cache lines.
//
// Before:  struct Stats { long hits; };              stats[t].hits++;
// After:   struct alignas(64) Stats { long hits; };  stats[t].hits++;
#include "rules/advice/Locations.h"
#include "rules/advice/Rule.h"
#include "rules/analysis/sharing/Calls.h"
#include "rules/analysis/sharing/Cures.h"

#include "llvm/Demangle/Demangle.h"

using namespace clang;
using namespace tma::analysis::sharing;

namespace tma {
namespace {

constexpr size_t MaxEvidence = 4;

/// "hits" for the symbols of `stats::hits`, and of a static one in a function.
std::string identifierOf(const LineVariable &Variable) {
  const std::string Full = llvm::demangle(Variable.Symbol);
  llvm::StringRef Name =
      llvm::StringRef(Full).take_until([](char C) { return C == '['; });
  if (Name.contains("::"))
    return Name.rsplit("::").second.str();
  // GCC numbers those of C, and Clang puts the function's name first.
  const auto [Left, Right] = Name.split('.');
  return (Right.empty() || isDigit(Right.front()) ? Left : Right).str();
}

/// The variables on the line that threads were seen to use.
std::vector<std::string> variablesOn(const Contest &Seen) {
  ByteMask Used = 0;
  for (const Party &P : Seen.Parties)
    for (const ByteMask Bytes : llvm::make_second_range(P.Threads))
      Used |= Bytes;
  std::vector<std::string> Names;
  for (const LineVariable &Variable : Seen.Line->Variables)
    for (int64_t Byte = 0; Byte < CacheLineBytes; ++Byte)
      if (Used >> Byte & 1 &&
          uint64_t(Byte - Variable.Offset) < Variable.Bytes) {
        Names.push_back(identifierOf(Variable));
        break;
      }
  return Names;
}

/// Works out what the threads' objects are parts of, and so what to space out.
class Diagnosis {
public:
  Diagnosis(const Contest &Seen, const Site &Hot, const UnitContext &Unit)
      : Seen(Seen), AST(Unit.AST), Known(*Hot.Node, AST) {
    for (const Party &P : Seen.Parties)
      if (P.Writes && P.Object)
        Writers.push_back(&P);
    Known.gather(AST);
  }

  std::vector<Fix> spacings() {
    if (Writers.empty())
      return {};
    const Party &First = *Writers.front();
    Route Written = routeOf(First);
    const std::vector<Route> Origins = Known.originsOf(Written);
    const Route &Origin = Origins.front();
    const llvm::ArrayRef<Leg> Block = Origin.lastBlock();
    const Leg *Element = Origin.threadLeg();
    const Leg *Moving = std::ranges::find(Block, Leg::Varying, &Leg::Index);
    if (Element && Moving < Element)
      return refuse("each thread has a column of the array; put the thread's "
                    "index first, so that it has a row");

    const Leg *Field = std::ranges::find(Element ? Element : Block.begin(),
                                         Block.end(), Leg::Field, &Leg::Kind);
    // Threads that run the same code have objects of their own, unless that
    // code is handed different fields.
    const bool IsPerThread = First.Threads.size() > 1 && !First.isTrue();
    if (Field != Block.end() && (Element || Origin.Root != Route::Variable ||
                                 !areDistinctVariables(Origins)))
      return spaceField(
          *Field, IsPerThread && endAlike(Origins, Field - Origin.Legs.data()),
          Element ? &Written : nullptr);
    if (const RecordDecl *Whole = userRecordOf(First);
        Whole && (Origin.Root != Route::Variable || !Block.empty()))
      return withPadding(spaceRecord(*Whole), *Whole,
                         Element ? &Written : nullptr);
    if (!Element && (Moving != Block.end() || (First.Moves && Block.empty())))
      return refuse(
          Origin.Root == Route::Variable || Block.size() == Origin.Legs.size()
              ? "the threads' elements lie among each other; give each "
                "thread a block of whole lines, or an array of its own"
              : "the threads' small arrays lie next to each other on "
                "the heap; let each thread allocate its own");
    if (!Element && Origin.Root == Route::Variable)
      return spaceVariables();
    if (std::optional<Fix> Padded = padElements(Written, Known))
      return {std::move(*Padded)};
    return refuse("the threads' objects were allocated next to each other; put "
                  "each in a struct that is aligned to 64 bytes");
  }

  const Contest &Seen;
  const ASTContext &AST;
  Flows Known;
  /// Those whose source is in this unit, busiest first.
  std::vector<const Party *> Writers;
  std::string Advice = "the code that writes the line is in another file; give "
                       "what it writes a line of its own";

private:
  std::vector<Fix> refuse(std::string Reason) {
    Advice = std::move(Reason);
    return {};
  }

  Route routeOf(const Party &P) {
    Known.Routes.Within = P.Function;
    Route Result = P.IsPointer ? Known.Routes.follow(P.Object, AST)
                               : Known.Routes.locate(P.Object, AST);
    Known.Routes.Within = nullptr;
    // In a callee, an index that moves looks like any other.
    Leg *Last = Result.Legs.empty() ? nullptr : &Result.Legs.back();
    if (P.Moves && Last && Last->Index == Leg::Steady &&
        llvm::count(llvm::map_range(Known.originsOf(Result).front().Legs,
                                    std::mem_fn(&Leg::Index)),
                    Leg::Steady) > 1)
      Last->Index = Leg::Varying;
    return Result;
  }

  template <typename T> const T *declared(const std::string &Key) const {
    return dyn_cast_or_null<T>(Known.Routes.subjectOf(Key).in(AST));
  }

  static bool areDistinctVariables(llvm::ArrayRef<Route> Origins) {
    return llvm::any_of(Origins, [&](const Route &R) {
      return R.Root == Route::Variable && R.Key != Origins.front().Key;
    });
  }

  /// Whether all have the same field at that depth.
  static bool endAlike(llvm::ArrayRef<Route> Origins, size_t Depth) {
    const std::string &Field = Origins.front().Legs[Depth].Key;
    return llvm::all_of(Origins, [&](const Route &R) {
      return llvm::is_contained(llvm::map_range(R.Legs, std::mem_fn(&Leg::Key)),
                                Field);
    });
  }

  static const RecordDecl *userRecordOf(const Party &P) {
    const QualType Type = P.Object->getType();
    const RecordDecl *Record =
        (P.IsPointer ? Type->getPointeeOrArrayElementType() : Type.getTypePtr())
            ->getAsRecordDecl();
    return Record && !isFromLibrary(*Record) && !Record->field_empty()
               ? Record->getDefinition()
               : nullptr;
  }

  std::vector<Fix> spaceField(const Leg &Field, bool IsPerThread,
                              const Route *InArray) {
    const auto *Member = declared<FieldDecl>(Field.Key);
    if (!Member)
      return refuse("the threads' objects are of a library's type; put each in "
                    "a struct that is aligned to 64 bytes");
    const RecordDecl &Record = *Member->getParent();
    if (IsPerThread || Record.getNumFields() == 1)
      return withPadding(spaceRecord(Record), Record, InArray);
    return {spaceRecord(Record, writtenFieldsOf(Record))};
  }

  /// Those that the same threads write may stay together.
  std::vector<llvm::SmallVector<const FieldDecl *>>
  writtenFieldsOf(const RecordDecl &Record) {
    std::map<std::pair<std::vector<uint32_t>, size_t>,
             llvm::SmallVector<const FieldDecl *>>
        ByThreads;
    for (const Party *P : Writers) {
      const auto Threads = llvm::make_first_range(P->Threads);
      for (const auto [Index, Origin] :
           llvm::enumerate(Known.originsOf(routeOf(*P))))
        for (const FieldDecl *Field : Record.fields())
          if (llvm::is_contained(
                  llvm::map_range(Origin.Legs, std::mem_fn(&Leg::Key)),
                  keyOf(*Field)))
            ByThreads[{{Threads.begin(), Threads.end()}, Index}].push_back(
                Field);
    }
    const auto Groups = llvm::make_second_range(ByThreads);
    return {Groups.begin(), Groups.end()};
  }

  /// A type that other arrays hold too is better left as it is.
  std::vector<Fix> withPadding(Fix Spaced, const RecordDecl &Record,
                               const Route *InArray) const {
    std::vector<Fix> Fixes{std::move(Spaced)};
    std::optional<Fix> Padded =
        InArray ? padElements(*InArray, Known) : std::nullopt;
    unsigned Arrays = 0;
    walk(
        *AST.getTranslationUnitDecl(), [](const Spot &) {},
        [&](const Decl &D) {
          const auto *Value = dyn_cast<DeclaratorDecl>(&D);
          if (!Value || D.isImplicit() || isa<ParmVarDecl, FunctionDecl>(D))
            return;
          const QualType Type = Value->getType();
          const QualType Element = Type->isArrayType()
                                       ? AST.getBaseElementType(Type)
                                       : firstArgument(Type);
          Arrays += !Element.isNull() && Element->getAsRecordDecl() == &Record;
        });
    if (Padded)
      Fixes.insert(Arrays > 1 ? Fixes.begin() : Fixes.end(),
                   std::move(*Padded));
    return Fixes;
  }

  std::vector<Fix> spaceVariables() {
    llvm::SetVector<const VarDecl *> Variables;
    for (const Party &P : Seen.Parties)
      if (P.Object)
        for (const Route &Origin : Known.originsOf(routeOf(P)))
          if (Origin.Root == Route::Variable &&
              Origin.lastBlock().size() == Origin.Legs.size() &&
              (Origin.Legs.empty() || Origin.Legs[0].Kind != Leg::Owned))
            if (const auto *Var = declared<VarDecl>(Origin.Key))
              if (P.Writes || !Var->hasGlobalStorage())
                Variables.insert(Var);
    // For static variables, the binary says which are there.
    const std::vector<std::string> Names = variablesOn(Seen);
    walk(
        *AST.getTranslationUnitDecl(), [](const Spot &) {},
        [&](const Decl &D) {
          const auto *Var = dyn_cast<VarDecl>(&D);
          if (Var && Var->hasGlobalStorage() && Var->getIdentifier() &&
              llvm::is_contained(Names, Var->getName()))
            Variables.insert(Var->getCanonicalDecl());
        });
    if (Variables.empty())
      return refuse("align the variables to 64 bytes");
    return {alignVariables(Variables.getArrayRef())};
  }
};

class FalseSharing final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(Cores own memory in cache lines of 64 bytes. When two threads write different
variables on one line, or one writes while another reads, the line travels back
and forth as if they shared the data, and each trip costs as much as a cache
miss.

    struct Stats { long hits; };        struct alignas(64) Stats { long hits; };
    Stats stats[THREADS];          ->   Stats stats[THREADS];

The rule fires where traces or samples show threads taking turns on one line.
It offers to keep the value in a local variable until the loop ends, and to give
each thread's struct, element, field or variable a line of its own. Where the
allocator cannot align, it pads.

Threads that use the very same bytes share them truly. No layout helps with
that, so the finding has no edit.

Assumptions that an edit may need:
  fp-contraction  with FMA instructions, GCC may round the new loop differently
  private-layout  no code outside the project depends on the type's layout
)";
  }

  bool checksLooplessSites() const override { return true; }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    const std::optional<Contest> Seen = contestIn(Hot, Unit);
    if (!Seen)
      return std::nullopt;
    Finding F = findingAt(Hot, messageFor(*Seen));
    for (const Party &P : llvm::ArrayRef(Seen->Parties).take_front(MaxEvidence))
      F.Evidence.push_back(describe(P, *Seen->Line, Unit.AST));
    const Note Writer = F.Evidence.empty() ? Note{F.Where} : F.Evidence.front();
    if (Seen->IsTrue) {
      F.Obstacle =
          because(Writer, "no layout helps with true sharing; let each "
                          "thread work on a copy of its own, and "
                          "combine them at the end");
      return F;
    }

    Diagnosis Cause(*Seen, Hot, Unit);
    F.Fixes = Cause.spacings();
    if (std::optional<Fix> Local =
            accumulateLocally(Cause.Writers, Hot, Cause.Known, Unit))
      F.Fixes.insert(Local->Level == Safety::Proven ? F.Fixes.begin()
                                                    : F.Fixes.end(),
                     std::move(*Local));
    if (F.Fixes.empty())
      F.Obstacle = because(Writer, Cause.Advice);
    return F;
  }

  static std::string messageFor(const Contest &Seen) {
    std::vector<std::string> Names = variablesOn(Seen);
    for (std::string &Name : Names)
      Name = llvm::formatv("'{0}'", Name);
    const std::string Line =
        Names.empty() ? "one cache line" : "the cache line of " + listOf(Names);
    return Seen.IsTrue
               ? "threads contend for the same bytes of " + Line +
                     " (true sharing)"
               : "threads that use different bytes take turns on " + Line;
  }
};

const RuleRegistry::Add<FalseSharing>
    Entry("false-sharing", "Keep threads off each other's cache lines");

} // namespace
} // namespace tma
