#include "rules/advice/Site.h"

#include "rules/advice/Attribution.h"
#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Basic/TargetInfo.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma {
namespace {

bool isLoop(const Stmt *S) {
  return isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt>(S);
}

/// Whether the body has no loop and yet may run once for each of many records:
/// the function calls itself, or serves a loop in another unit.
bool repeatsWithoutLoop(const FunctionDecl &Function) {
  bool HasLoop = false, Recurses = false;
  analysis::forEachStmt(Function.getBody(), [&](const Stmt *S) {
    const auto *Call = dyn_cast<CallExpr>(S);
    HasLoop |= isLoop(S);
    Recurses |= Call && declaresSameEntity(Call->getDirectCallee(), &Function);
  });
  return Recurses ||
         (!HasLoop && Function.isExternallyVisible() && !Function.isInlined() &&
          !Function.isMain() && !Function.isTemplateInstantiation());
}

class LoopCollector : public DynamicRecursiveASTVisitor {
public:
  LoopCollector(const SourceManager &SM, const Profile &P)
      : SM(SM), Spans(SM, P) {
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
    if (repeatsWithoutLoop(*Inner))
      add(Inner->getBody());
    return TraverseStmt(Inner->getBody());
  }

  bool TraverseStmt(Stmt *S) override {
    if (S && isAlgorithmCall(*S))
      add(S);
    Site *Added = S && isLoop(S) ? add(S) : nullptr;
    if (!Added)
      return DynamicRecursiveASTVisitor::TraverseStmt(S);
    if (Parent)
      Parent->Children.push_back(Added);
    const llvm::SaveAndRestore InLoop(Parent, Added);
    return DynamicRecursiveASTVisitor::TraverseStmt(S);
  }

private:
  Site *add(const Stmt *S) {
    const std::optional<TextSpan> Span =
        Function ? Spans.of(S->getSourceRange()) : std::nullopt;
    if (!Span)
      return nullptr;
    return Loops
        .emplace_back(std::make_unique<Site>(S, Function, Parent), *Span)
        .first.get();
  }

  bool isMentioned(const Stmt *Body) {
    const std::optional<TextSpan> Span =
        Body ? Spans.of(Body->getSourceRange()) : std::nullopt;
    if (!Span)
      return false;
    const auto Next =
        MentionedLines.lower_bound({Span->File, Span->Begin.first});
    return Next != MentionedLines.end() &&
           *Next <= std::pair(Span->File, Span->End.first);
  }

  const SourceManager &SM;
  TextSpans Spans;
  std::set<std::pair<uint32_t, unsigned>> MentionedLines;
  llvm::DenseSet<const FunctionDecl *> Seen;
  const FunctionDecl *Function = nullptr;
  Site *Parent = nullptr;
};

/// By default, Clang fuses only within one expression, whatever the loops
/// around it. GCC fuses where it pays, but for strictly standard C.
bool fusesFreely(const ASTContext &AST, const Profile &P) {
  const LangOptions &Language = AST.getLangOpts();
  if (!AST.getTargetInfo().hasFeature("fma") || Language.AllowFPReassoc)
    return false;
  if (Language.getDefaultFPContractMode() != LangOptions::FPM_On)
    return Language.getDefaultFPContractMode() != LangOptions::FPM_Off;
  const SourceManager &SM = AST.getSourceManager();
  const std::string Main = pathOf(SM.getMainFileID(), SM);
  return (Language.CPlusPlus || Language.GNUMode) &&
         llvm::any_of(P.Units, [&](const Unit &U) {
           const llvm::StringRef Producer = U.Producer;
           return U.File != NoIndex && P.Files[U.File].Path == Main &&
                  Producer.starts_with("GNU") &&
                  !Producer.contains("-ffp-contract=off") &&
                  !Producer.contains("-ffast-math") &&
                  !Producer.contains("-Ofast");
         });
}

} // namespace

bool Site::isLoop() const { return tma::isLoop(Node); }

bool isAlgorithmCall(const Stmt &S) {
  const auto *Call = dyn_cast<CallExpr>(&S);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee || !Callee->getASTContext().getSourceManager().isInSystemHeader(
                     Callee->getLocation()))
    return false;
  const std::string Name = Callee->getQualifiedNameAsString();
  if (Name == "qsort" || Name == "bsearch")
    return true;
  if (isa<CXXOperatorCallExpr>(Call))
    return Name.starts_with("std::ranges::") && Name.ends_with("operator()");
  // The rest take two iterators.
  return Callee->isInStdNamespace() && Callee->getNumParams() >= 2 &&
         llvm::all_of(Callee->parameters().take_front(2), [](const auto *Each) {
           const QualType Type = Each->getType();
           return Type->isPointerType() ||
                  (Type->isRecordType() &&
                   Type->getAsRecordDecl()->getName().contains("iterator"));
         });
}

UnitContext contextOf(ASTContext &AST, const Profile &P, const Options &Opts,
                      llvm::ArrayRef<std::unique_ptr<Site>> Sites) {
  return {AST, P.Host, Opts, fusesFreely(AST, P), P, Sites};
}

std::vector<std::unique_ptr<Site>> findSites(ASTContext &AST,
                                             const Profile &P) {
  LoopCollector Collector(AST.getSourceManager(), P);
  Collector.TraverseAST(AST);

  // A loop keeps what happens in the algorithms that it calls.
  LoopTexts Loops, All;
  for (const auto &[Each, Span] : Collector.Loops) {
    All[Span];
    if (Each->isLoop())
      Loops[Span];
  }
  attribute(P, Loops, /*FollowsCalls=*/false);
  if (All.size() != Loops.size())
    attribute(P, All, /*FollowsCalls=*/true);

  std::vector<std::unique_ptr<Site>> Sites;
  for (auto &[Loop, Span] : Collector.Loops) {
    Loop->Measured = (Loop->isLoop() ? Loops : All)[Span];
    Sites.push_back(std::move(Loop));
  }
  return Sites;
}

} // namespace tma
