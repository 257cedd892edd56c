// An address that is loaded from another miss can be computed only once that
// line has arrived. So each level of targets gets a block of its own, and an
// earlier level looks further ahead:
//
//   if (n - i > 32) __builtin_prefetch(&b[c[i + 32]]);
//   if (n - i > 16) __builtin_prefetch(&a[b[c[i + 16]]]);
#include "rules/analysis/latency/ahead/LookAhead.h"

#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/latency/ahead/Companions.h"

#include "llvm/Support/FormatVariadic.h"

using namespace clang;
using namespace tma::arrays;

namespace tma::latency {
namespace {

/// Fields that are nearer than this mostly share a cache line.
constexpr uint64_t NearBytes = 32;
constexpr size_t MaxLinesOfObject = 4, MaxTargetsOfLevel = 6;

class Printer {
public:
  Printer(const Stmt *Loop, const Slice &Code, Workspace &All, Patch &Text)
      : Code(Code), Index(All.Code), Style(styleAround(Loop, All.Code)),
        Helpers(All, Text) {}

  /// The targets' lines from \p From on, under a test or in a loop. Tests in a
  /// row become one.
  std::string nest(std::string Head, llvm::ArrayRef<const Target *> Targets,
                   unsigned From, const LineSet &Done) {
    const auto IsPlainTest = [](StringRef Text) {
      return Text.starts_with("if (") && !Text.contains("||") &&
             !Text.contains('?');
    };
    for (;;) {
      const auto Next = usersOf(Targets, From);
      const auto &[At, Users] = *Next.begin();
      if (Next.size() > 1 || Code.Lines[At].Kind != Line::Scope ||
          !IsPlainTest(Head) || !IsPlainTest(Code.Lines[At].Text))
        return Style.block(Head, print(Targets, From, Done));
      Head = StringRef(Head).drop_back().str() + " && " +
             Code.Lines[At].Text.substr(strlen("if ("));
      From = At + 1;
    }
  }

private:
  /// Each target needs its lines up to the first that opens a scope.
  std::map<unsigned, std::vector<const Target *>>
  usersOf(llvm::ArrayRef<const Target *> Targets, unsigned From) const {
    std::map<unsigned, std::vector<const Target *>> Here;
    for (const Target *Each : Targets)
      for (const unsigned Needed :
           llvm::make_range(Each->Needs.lower_bound(From), Each->Needs.end())) {
        Here[Needed].push_back(Each);
        if (Code.Lines[Needed].Kind == Line::Scope ||
            Code.Lines[Needed].Kind == Line::Call)
          break;
      }
    return Here;
  }

  /// The lines that the targets need, from \p From on and but for \p Done.
  std::string print(llvm::ArrayRef<const Target *> Targets, unsigned From,
                    LineSet Done) {
    std::vector<std::string> Text;
    for (const auto &[At, Users] : usersOf(Targets, From)) {
      const Line &Own = Code.Lines[At];
      if (Own.Kind == Line::Statement && Done.insert(At).second)
        Text.push_back(Own.Text);
      else if (Own.Kind == Line::Scope)
        Text.push_back(nest(Own.Text, Users, At + 1, Done));
      else if (Own.Kind == Line::Call)
        Text.push_back(call(At, Users));
      else if (Own.Kind == Line::Fetch)
        llvm::append_range(Text, fetches(Own.Text, *Users.front()));
    }
    return llvm::join(Text, "\n");
  }

  std::string call(unsigned At, llvm::ArrayRef<const Target *> Users) {
    std::vector<const ParmVarDecl *> Parameters;
    std::vector<std::string> Arguments;
    for (unsigned Next = At + 1; Code.Lines[Next].Kind == Line::Argument;
         ++Next)
      if (llvm::any_of(Users, [&](const Target *T) {
            return T->Needs.contains(Next);
          })) {
        Parameters.push_back(Code.Lines[Next].Parameter);
        Arguments.push_back(Code.Lines[Next].Text);
      }
    const Line &Own = Code.Lines[At];
    return Own.Text +
           Helpers.add(*Own.Callee, Parameters, print(Users, At + 1, {})) +
           "(" + llvm::join(Arguments, ", ") + ");";
  }

  std::vector<std::string> fetches(const std::string &Address,
                                   const Target &Object) const {
    const bool IsCxx = Index.contextOf(Object.At).getLangOpts().CPlusPlus;
    std::vector<std::string> Text;
    uint64_t Covered = 0;
    for (uint64_t Offset : Object.Offsets) {
      if (Offset < Covered || Text.size() == MaxLinesOfObject)
        continue;
      Offset = Offset < NearBytes / 2 ? 0 : Offset;
      Covered = Offset + NearBytes;
      std::string Where = Address;
      if (Offset > 0 && Object.IsValid)
        Where =
            llvm::formatv(IsCxx ? "reinterpret_cast<const char *>({0}) + {1}"
                                : "(const char *)({0}) + {1}",
                          Address, Offset);
      else if (Offset > 0)
        Where = addressAt(Address, llvm::utostr(Offset), Object.At, Index);
      Text.push_back("__builtin_prefetch(" + Where + ");");
    }
    return Text;
  }

  const Slice &Code;
  const Program &Index;
  analysis::SourceText Style;
  Companions Helpers;
};

/// Why nothing may be added to the loop's body; else empty.
StringRef obstacleIn(const Stmt *Loop, const Slice &Code,
                     const Program &Index) {
  const analysis::SourceText Style = styleAround(Loop, Index);
  const std::optional<analysis::Span> Whole = Style.statement(Loop);
  if (!Whole || Loop->getBeginLoc().isMacroID())
    return "a macro hides the loop";
  for (const StringRef Each : llvm::split(Style[*Whole], '\n'))
    if (StringRef Line = Each.ltrim();
        Line.consume_front("#") && Line.ltrim().starts_with("if"))
      return "other builds may compile the loop with other code";
  const auto *Named = dyn_cast_or_null<FunctionDecl>(
      Index.functionOf(Loop)->getNonClosureContext());
  if (Named && Named->isConstexprSpecified())
    return "a constexpr function cannot prefetch";
  const StringRef Pragma = Style.directiveBefore(Whole->Begin);
  if (Pragma.contains("collapse") || Pragma.contains("simd") ||
      (!Pragma.empty() && !Code.Position.empty()))
    return "the loop's pragma would not allow for more statements";
  return "";
}

} // namespace

Outcome lookAhead(const Stmt *Loop, const Slice &Code, Reach How,
                  Workspace &All) {
  Patch Text(All.Code);
  if (const StringRef Why = obstacleIn(Loop, Code, All.Code); !Why.empty())
    return {.Blocker = All.Code.noteAt(Loop, Why)};
  std::map<unsigned, std::vector<const Target *>> ByLevel;
  for (const Target &Each : Code.Targets)
    if (ByLevel[Each.Level].size() < MaxTargetsOfLevel)
      ByLevel[Each.Level].push_back(&Each);
  ByLevel.erase(std::next(ByLevel.begin(), How.Levels), ByLevel.end());

  const analysis::SourceText Style = styleAround(Loop, All.Code);
  Printer Print(Loop, Code, All, Text);
  std::vector<std::string> Blocks{
      Style.comment("Ask early for what later iterations will read.")},
      Distances;
  for (const auto [Index, Level] :
       llvm::enumerate(llvm::make_second_range(ByLevel))) {
    const unsigned Distance = How.Distance * (ByLevel.size() - Index);
    Distances.push_back(llvm::utostr(Distance));
    Blocks.push_back(withDistance(
        Print.nest("if (" + Code.Bound + ")", Level, 0, {}), Distance));
  }

  bool IsPlaced = !Code.Work || Code.Work->expose(Text, All.Code);
  if (!Code.Position.empty()) {
    Blocks.push_back("++" + Code.Position + ";");
    const auto &For = *cast<CXXForRangeStmt>(Loop);
    const std::string Declaration =
        typeAt("size_t", Loop, All.Code) + " " + Code.Position + " = 0;";
    const Stmt *Parent = All.Code.parentOf(Loop);
    if (isa<CompoundStmt>(Parent) &&
        !isa_and_nonnull<SwitchStmt>(All.Code.parentOf(Parent)) &&
        !hasLabel(All.Code.functionOf(Loop)->getBody(), All.Code)) {
      IsPlaced = Text.insertBefore(Loop, Declaration);
    } else {
      const Region Whole = *Text.statement(&For);
      // The braces join the head around it if they can, and it stays as
      // indented.
      const bool Joins =
          Style.replaceWithBlock(Whole.Where, "").Offset != Whole.Where.Begin;
      const Edit Block = Style.replaceWithBlock(
          Whole.Where, Declaration + "\n" +
                           Text.quote(Whole, Joins ? "" : Style.indented("")));
      Text.replace(Whole.with({Block.Offset, Block.Offset + Block.Length}),
                   Block.Text);
    }
  }
  if (!IsPlaced || !Text.prepend(Loop, llvm::join(Blocks, "\n")))
    Text.blockInMacro(Loop);
  const std::string Last = Distances.back();
  Distances.pop_back();
  return conclude(Text,
                  {.Title = "prefetch " + llvm::join(Distances, ", ") +
                            (Distances.empty() ? "" : " and ") + Last +
                            " iterations ahead"},
                  {});
}

} // namespace tma::latency
