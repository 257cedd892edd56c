// Debug info gives a file, a line and a column for each level of inlining, and
// nothing that names a loop. So a source loop owns the positions within its
// text, and a machine loop stands for the innermost source loop around the
// branch that closes it. Instantiations share their text, and so their
// evidence.
#include "rules/advice/Site.h"

#include "profiler/profile/UserCode.h"
#include "rules/advice/Locations.h"

#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cmath>

using namespace clang;

namespace tma {
namespace {

using LineAndColumn = std::pair<unsigned, unsigned>;

struct TextSpan {
  uint32_t File; // Into Profile::Files.
  LineAndColumn Begin, End;

  auto operator<=>(const TextSpan &) const = default;

  bool contains(const Frame &At) const {
    if (At.File != File)
      return false;
    if (At.Column == 0)
      return Begin.first <= At.Line && At.Line <= End.first;
    const LineAndColumn Position{At.Line, At.Column};
    return Begin <= Position && Position <= End;
  }

  /// Where in this text an instruction is; line 0 if that is not known.
  Frame frameOf(const Instruction &I) const {
    const auto At =
        llvm::find_if(I.Frames, [&](const Frame &F) { return contains(F); });
    return At == I.Frames.end() ? Frame{} : *At;
  }
};

using LoopTexts = std::map<TextSpan, Evidence>;
using LoopText = LoopTexts::value_type;

class LoopCollector : public DynamicRecursiveASTVisitor {
public:
  LoopCollector(const SourceManager &SM, const Profile &P) : SM(SM), P(P) {
    ShouldVisitTemplateInstantiations = true;
    // This reaches lambdas, generic ones too, as the methods of their classes.
    ShouldVisitImplicitCode = true;
    for (const Module &M : P.Modules)
      for (const auto &[Address, I] : M.Instructions)
        for (const Frame &At : I.Frames)
          MentionedLines.emplace(At.File, At.Line);
  }

  std::vector<std::pair<std::unique_ptr<Site>, TextSpan>> Loops;

  bool TraverseDecl(Decl *D) override {
    // Namespace std may hold the user's specialisations, but they are reached
    // through the block in which the user wrote them.
    if (!D || SM.isInSystemHeader(D->getLocation()))
      return true;
    const auto *Inner = dyn_cast<FunctionDecl>(D);
    if (!Inner)
      return DynamicRecursiveASTVisitor::TraverseDecl(D);
    if (!Inner->doesThisDeclarationHaveABody() || Inner->isDependentContext() ||
        !isMentioned(Inner->getBody()) || !Seen.insert(Inner).second)
      return true;
    const llvm::SaveAndRestore InFunction(Function, Inner);
    const llvm::SaveAndRestore<Site *> OutsideLoops(Parent, nullptr);
    return TraverseStmt(Inner->getBody());
  }

  bool TraverseStmt(Stmt *S) override {
    const bool IsLoop =
        isa_and_nonnull<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt>(S);
    const std::optional<TextSpan> Span =
        IsLoop && Function ? spanOf(S) : std::nullopt;
    if (!Span)
      return DynamicRecursiveASTVisitor::TraverseStmt(S);
    Loops.emplace_back(std::make_unique<Site>(S, Function, Parent), *Span);
    Site *Added = Loops.back().first.get();
    if (Parent)
      Parent->Children.push_back(Added);
    const llvm::SaveAndRestore InLoop(Parent, Added);
    return DynamicRecursiveASTVisitor::TraverseStmt(S);
  }

private:
  /// The profile's index of a file that is still what was profiled.
  uint32_t indexOf(FileID File) {
    const auto [Entry, IsNew] = FileIndices.try_emplace(File, NoIndex);
    if (!IsNew)
      return Entry->second;
    const std::string Path = pathOf(File, SM);
    for (const auto [Index, Source] : llvm::enumerate(P.Files))
      if (Source.Path == Path && !Source.ChangedSinceBuild &&
          Source.Hash == hashSource(SM.getBufferData(File)))
        Entry->second = Index;
    return Entry->second;
  }

  std::optional<TextSpan> spanOf(const Stmt *S) {
    const SourceRange Range =
        SM.getExpansionRange(S->getSourceRange()).getAsRange();
    const uint32_t File = indexOf(SM.getFileID(Range.getBegin()));
    if (File == NoIndex)
      return std::nullopt;
    const auto At = [&](SourceLocation Loc) {
      return LineAndColumn{SM.getSpellingLineNumber(Loc),
                           SM.getSpellingColumnNumber(Loc)};
    };
    return TextSpan{File, At(Range.getBegin()), At(Range.getEnd())};
  }

  bool isMentioned(const Stmt *Body) {
    const std::optional<TextSpan> Span = Body ? spanOf(Body) : std::nullopt;
    if (!Span)
      return false;
    const auto Next =
        MentionedLines.lower_bound({Span->File, Span->Begin.first});
    return Next != MentionedLines.end() &&
           *Next <= std::pair(Span->File, Span->End.first);
  }

  const SourceManager &SM;
  const Profile &P;
  std::set<std::pair<uint32_t, unsigned>> MentionedLines;
  llvm::DenseMap<FileID, uint32_t> FileIndices;
  llvm::DenseSet<const FunctionDecl *> Seen;
  const FunctionDecl *Function = nullptr;
  Site *Parent = nullptr;
};

/// Adds what a profile measured to the loops that it belongs to.
class Attribution {
public:
  Attribution(const Profile &P, LoopTexts &Loops) : P(P), Loops(Loops) {}

  void addSamples() {
    const auto Total = static_cast<double>(P.totalSamples());
    for (const StackNode &Top : P.Stacks) {
      if (Top.Samples == 0)
        continue;
      // A set, so that recursion counts once.
      llvm::SmallPtrSet<LoopText *, 8> Active;
      for (const StackNode *Node = &Top; Node; Node = callerOf(*Node))
        Active.insert_range(loopsAround(Node->Code));
      const double Share = static_cast<double>(Top.Samples) / Total;
      const bool IsInLibrary = Top.Code.Module != NoIndex &&
                               isSystemPath(P.Modules[Top.Code.Module].Path) &&
                               P.instructionAt(Top.Code) &&
                               !userFrame(P, *P.instructionAt(Top.Code));
      for (LoopText *Loop : Active) {
        Loop->second.Share += Share;
        Loop->second.LibraryShare += IsInLibrary ? Share : 0;
      }
    }
  }

  void addTraces() {
    for (const auto [Index, M] : llvm::enumerate(P.Modules))
      for (const auto &[Address, I] : M.Instructions)
        if (!I.Accesses.empty() || !I.CalleeAccesses.empty())
          addAccesses({static_cast<uint32_t>(Index), Address});
  }

  void addCosts() {
    const std::map<CodeAddress, Payers> Callers = callingLoops();
    for (const auto [Index, M] : llvm::enumerate(P.Modules))
      for (const auto &[Address, I] : M.Instructions) {
        const CodeAddress Code{static_cast<uint32_t>(Index), Address};
        if (!I.L3Misses && I.Time.empty())
          continue;
        if (!loopsAround(Code).empty())
          addCost(I, {{Code, 1}});
        else if (Callers.contains(Code))
          addCost(I, Callers.at(Code));
        else if (Callers.contains(outermostFunction(Code)))
          addCost(I, Callers.at(outermostFunction(Code)));
      }
  }

private:
  /// Instructions within loops, each with a weight.
  using Payers = std::map<CodeAddress, double>;

  /// A key for all the code of the function that holds an instruction.
  CodeAddress outermostFunction(CodeAddress Code) const {
    const Instruction *I = P.instructionAt(Code);
    return {NoIndex,
            I && !I->Frames.empty() ? I->Frames.back().Function : NoIndex};
  }

  /// For code outside loops, the nearest calls in loops that led to it. As few
  /// of a function's instructions are sampled, the function has an entry too.
  std::map<CodeAddress, Payers> callingLoops() {
    std::map<CodeAddress, Payers> Callers;
    for (const StackNode &Top : P.Stacks) {
      const StackNode *Node = Top.Samples ? &Top : nullptr;
      while (Node && loopsAround(Node->Code).empty())
        Node = callerOf(*Node);
      if (Node == &Top || Top.Samples == 0)
        continue;
      for (const CodeAddress Key : {Top.Code, outermostFunction(Top.Code)})
        Callers[Key][Node ? Node->Code : CodeAddress{}] +=
            static_cast<double>(Top.Samples);
    }
    Callers.erase({NoIndex, NoIndex});
    return Callers;
  }

  void addCost(const Instruction &I, const Payers &Shared) {
    double Total = 0;
    for (const auto &[Code, Weight] : Shared)
      Total += Weight;
    for (const auto &[Code, Weight] : Shared) {
      if (loopsAround(Code).empty())
        continue;
      auto &[Span, Measured] = *loopsAround(Code).front();
      accumulate(Measured.Time, I.Time, Weight / Total);
      if (!I.L3Misses)
        continue;
      const Frame At = Span.frameOf(*P.instructionAt(Code));
      Misses Part = *I.L3Misses;
      Part.Share *= Weight / Total;
      Part.Samples = std::llround(double(Part.Samples) * Weight / Total);
      Measured.L3Misses.push_back({At.Line, At.Column, Part});
    }
  }

  const StackNode *callerOf(const StackNode &Node) const {
    return Node.Caller == NoIndex ? nullptr : &P.Stacks[Node.Caller];
  }

  /// Innermost first, through all levels of inlining.
  std::vector<LoopText *> loopsContaining(const Instruction &I) const {
    std::vector<LoopText *> Found;
    for (const Frame &At : I.Frames) {
      const auto Earlier =
          llvm::make_range(Loops.lower_bound({At.File, {}, {}}),
                           Loops.upper_bound({At.File, {At.Line + 1, 0}, {}}));
      for (LoopText &Loop : llvm::reverse(Earlier))
        if (Loop.first.contains(At))
          Found.push_back(&Loop);
    }
    return Found;
  }

  const Instruction *latchOf(CodeAddress Code) const {
    const Instruction *I = P.instructionAt(Code);
    if (!I || I->Loop == NoIndex)
      return nullptr;
    const MachineLoop &Loop = P.Modules[Code.Module].Loops[I->Loop];
    return P.instructionAt({Code.Module, Loop.Latch});
  }

  const std::vector<LoopText *> &loopsAround(CodeAddress Code) {
    const auto [Entry, IsNew] = Around.try_emplace(Code);
    const Instruction *I = IsNew ? P.instructionAt(Code) : nullptr;
    if (!I)
      return Entry->second;
    // Code that the compiler merged or made up has no line, but has a loop.
    const bool HasLine = !I->Frames.empty() && I->Frames.back().Line != 0;
    const Instruction *Latch = HasLine ? nullptr : latchOf(Code);
    return Entry->second = loopsContaining(Latch ? *Latch : *I);
  }

  void addAccesses(CodeAddress InLoop) {
    const Instruction &Traced = *P.instructionAt(InLoop);
    const Instruction *Latch = latchOf(InLoop);
    if (!Latch)
      return;
    std::vector<LoopText *> Owners = loopsContaining(*Latch);
    if (Owners.empty())
      Owners = loopsAround(InLoop);
    if (Owners.empty())
      return;
    auto &[Span, Measured] = *Owners.front();
    const Frame Position = Span.frameOf(Traced);
    for (const AccessPattern &Pattern : llvm::concat<const AccessPattern>(
             Traced.Accesses, Traced.CalleeAccesses)) {
      Measured.Accesses.push_back(
          {Position.Line, Position.Column, Pattern, Traced.Traced});
      // Unlike the machine loop's count, this does not shrink with unrolling.
      if (Pattern.Stride != 0)
        Measured.Trips = std::max(Measured.Trips.value_or(0),
                                  static_cast<double>(Pattern.Span) /
                                      std::abs(double(Pattern.Stride)));
    }
  }

  const Profile &P;
  LoopTexts &Loops;
  std::map<CodeAddress, std::vector<LoopText *>> Around;
};

} // namespace

bool Site::isLoop() const {
  return isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt>(Node);
}

std::vector<std::unique_ptr<Site>> findSites(ASTContext &AST,
                                             const Profile &P) {
  LoopCollector Collector(AST.getSourceManager(), P);
  Collector.TraverseAST(AST);

  LoopTexts Texts;
  for (const auto &[Loop, Span] : Collector.Loops)
    Texts[Span];
  Attribution Measurements(P, Texts);
  Measurements.addSamples();
  Measurements.addTraces();
  Measurements.addCosts();

  std::vector<std::unique_ptr<Site>> Sites;
  for (auto &[Loop, Span] : Collector.Loops) {
    Loop->Measured = Texts[Span];
    Sites.push_back(std::move(Loop));
  }
  return Sites;
}

} // namespace tma
