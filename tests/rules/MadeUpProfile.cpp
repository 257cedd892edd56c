#include "tests/rules/MadeUpProfile.h"

#include "rules/advice/Site.h"
#include "rules/advice/UserCodeVisitor.h"
#include "rules/analysis/effects/Syntax.h"
#include "tests/rules/MadeUpMarks.h"

using namespace clang;
using namespace tma::analysis;

namespace tma {
namespace {

using Shape = AccessPattern::Shape;

constexpr uint64_t Large = 64 << 20;

/// The size of the record whose field \p S names; else of an int.
int64_t recordBytesAt(const Stmt *S, const ASTContext &AST) {
  const auto *Member = dyn_cast<MemberExpr>(S);
  const auto *Field =
      Member ? dyn_cast<FieldDecl>(Member->getMemberDecl()) : nullptr;
  return Field && !Field->isTemplated()
             ? AST.getTypeSizeInChars(
                      AST.getCanonicalTagType(Field->getParent()))
                   .getQuantity()
             : 4;
}

AccessPattern patternOf(MadeUpWalk Kind, int64_t RecordBytes) {
  switch (Kind) {
  case MadeUpWalk::Shared:
    return {Shape::Fixed, true, true};
  case MadeUpWalk::Rows:
    return {Shape::Sequential, true, false, 4, 64, 16 << 10, 16 << 10};
  case MadeUpWalk::Small:
    return {Shape::Strided, true, false, 128, 4, 4 << 10, 4 << 10};
  case MadeUpWalk::Records:
    return {RecordBytes > 4 ? Shape::Strided : Shape::Sequential,
            true,
            false,
            RecordBytes,
            RecordBytes > 4 ? 4U : 64U,
            Large,
            Large};
  case MadeUpWalk::Scattered:
    return {Shape::Scattered, true, false, 1 << 20, 4, Large, Large};
  default:
    return {Shape::Strided, true, false, 16 << 10, 4, Large, Large};
  }
}

bool isInnermost(const Stmt *Loop) {
  bool HasLoop = false;
  forEachStmt(bodyOf(Loop),
              [&](const Stmt *S) { HasLoop |= bodyOf(S) != nullptr; });
  return !HasLoop;
}

bool isRecursive(const FunctionDecl &Function) {
  bool Recurses = false;
  forEachStmt(Function.getBody(), [&](const Stmt *S) {
    const auto *Call = dyn_cast<CallExpr>(S);
    Recurses |= Call && declaresSameEntity(Call->getDirectCallee(), &Function);
  });
  return Recurses;
}

class Inventor : public UserCodeVisitor {
public:
  Inventor(const ASTContext &AST, MadeUpWalk Kind, bool OnlyMarked, Profile &P)
      : UserCodeVisitor(AST), Kind(Kind), OnlyMarked(OnlyMarked), P(P) {}

  bool VisitStmt(const Stmt *S) override {
    if (bodyOf(S) || isAlgorithmCall(*S))
      consider(S, !bodyOf(S) || isInnermost(S));
    return true;
  }

  bool VisitFunctionDecl(const FunctionDecl *D) override {
    if (D->doesThisDeclarationHaveABody() && D->getBody() && !D->isImplicit())
      consider(D->getBody(), isRecursive(*D));
    return true;
  }

private:
  llvm::StringRef lineOf(const Stmt *S, unsigned Above) const {
    const auto [File, Offset] = SM.getDecomposedExpansionLoc(S->getBeginLoc());
    const unsigned Line = SM.getLineNumber(File, Offset);
    if (Line <= Above)
      return "";
    return SM.getBufferData(File)
        .substr(SM.getFileOffset(SM.translateLineCol(File, Line - Above, 1)))
        .split('\n')
        .first;
  }

  bool isMarked(const Stmt *S, llvm::StringRef Mark) const {
    return lineOf(S, 0).contains(Mark) || lineOf(S, 1).trim() == Mark;
  }

  void consider(const Stmt *S, bool IsHotByDefault) {
    if (isMarked(S, "// in order"))
      heat(S, MadeUpWalk::Rows);
    else if (OnlyMarked ? isMarked(S, "// hot") : IsHotByDefault)
      heat(S, Kind);
  }

  Instruction &addInstruction(const Stmt *S) {
    Module &Code = P.Modules.front();
    Instruction &Added =
        Code.Instructions[addInstructionAt(S->getBeginLoc(), SM, P).Address];
    Added.Loop = Code.Loops.size() - 1;
    if (Kind != MadeUpWalk::Misses)
      Added.Traced = lineOf(S, 0).contains("// rare") ? 1 : 1000;
    return Added;
  }

  void heat(const Stmt *Hot, MadeUpWalk Walk) {
    Module &Code = P.Modules.front();
    const uint64_t Latch = Code.Instructions.size();
    Code.Loops.push_back({.Latch = Latch});
    addInstruction(Hot);
    P.Stacks.push_back({.Code = {0, Latch}, .Samples = 1});
    const bool IsOfRecords = Walk == MadeUpWalk::Records ||
                             Walk == MadeUpWalk::Misses ||
                             Walk == MadeUpWalk::Scattered || !bodyOf(Hot);
    forEachStmt(IsOfRecords ? Hot : bodyOf(Hot), [&](const Stmt *S) {
      if (!isa<ArraySubscriptExpr, CallExpr, UnaryOperator>(S) &&
          !(IsOfRecords && isa<MemberExpr>(S)))
        return;
      Instruction &Added = addInstruction(S);
      if (Walk == MadeUpWalk::Misses)
        Added.L3Misses = {.Share = 0.2, .Samples = 1000, .How = Basis::Sampled};
      else
        Added.Accesses = {patternOf(Walk, recordBytesAt(S, AST))};
    });
  }

  MadeUpWalk Kind;
  bool OnlyMarked;
  Profile &P;
};

bool hasMarks(const ASTContext *AST) {
  const SourceManager &SM = AST->getSourceManager();
  return llvm::any_of(llvm::make_range(SM.fileinfo_begin(), SM.fileinfo_end()),
                      [](const auto &File) {
                        const llvm::StringRef Text =
                            File.second->getBufferDataIfLoaded().value_or("");
                        return Text.contains("// hot\n") ||
                               Text.contains("// hot\r");
                      });
}

} // namespace

Profile madeUpProfile(llvm::ArrayRef<const ASTContext *> Units,
                      MadeUpWalk Kind) {
  Profile P;
  P.Modules.emplace_back();
  const bool OnlyMarked = llvm::any_of(Units, hasMarks);
  for (const ASTContext *AST : Units)
    Inventor(*AST, Kind, OnlyMarked, P).TraverseAST(*AST);
  for (MarkReader::Function *Read : MarkReader::all())
    Read(Units, Kind, P);
  return P;
}

} // namespace tma
