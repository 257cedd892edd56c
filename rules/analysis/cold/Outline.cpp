#include "rules/analysis/cold/Outline.h"

#include "rules/analysis/effects/Exits.h"
#include "rules/analysis/effects/Variables.h"
#include "rules/analysis/rewrite/Comments.h"

#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "llvm/ADT/SetVector.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::cold {
namespace {

/// In nodes of the AST. Less is hardly larger than the call that replaces it.
constexpr size_t MinSize = 40;
constexpr size_t SizeOfCall = 8;
constexpr size_t MaxArguments = 6;
const std::string Cold = "__attribute__((cold, noinline))";

size_t sizeOf(const Stmt *Code) {
  size_t Nodes = 0;
  forEachStmt(
      Code, [&](const Stmt *S) { Nodes += isa<CallExpr>(S) ? SizeOfCall : 1; });
  return Nodes;
}

/// The function that it names, as that is written.
const FunctionDecl *functionNamedBy(const Stmt *S) {
  const auto *E = dyn_cast<Expr>(S);
  const auto *Named =
      isa<DeclRefExpr, MemberExpr>(S)
          ? dyn_cast_or_null<FunctionDecl>(E->getReferencedDeclOfCallee())
          : nullptr;
  if (const FunctionDecl *Pattern =
          Named ? Named->getTemplateInstantiationPattern() : nullptr)
    return Pattern;
  return Named ? Named->getDefinition() : nullptr;
}

/// Whether it acts on the function or the statements around it.
bool needsItsPlace(const Stmt *S, bool InLoop, bool InSwitch) {
  if (!S)
    return false;
  const auto *Call = dyn_cast<CallExpr>(S);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  const std::string Name = Callee ? Callee->getNameAsString() : "";
  if (isa<ReturnStmt, GotoStmt, IndirectGotoStmt, LabelStmt, AddrLabelExpr,
          AsmStmt, PredefinedExpr, SourceLocExpr, CXXDefaultArgExpr, VAArgExpr,
          CoreturnStmt, CoroutineSuspendExpr, LambdaExpr>(S) ||
      (isa<ContinueStmt>(S) && !InLoop) || (isa<SwitchCase>(S) && !InSwitch) ||
      (isa<BreakStmt>(S) && !InLoop && !InSwitch) ||
      (Callee && Callee->hasAttr<ReturnsTwiceAttr>()) ||
      llvm::any_of(std::array{"alloca", "va_", "_address", "backtrace"},
                   [&](const char *Part) {
                     return llvm::StringRef(Name).contains(Part);
                   }))
    return true;
  return llvm::any_of(S->children(), [&](const Stmt *Child) {
    return needsItsPlace(Child, InLoop || Child == bodyOf(S),
                         InSwitch || isa<SwitchStmt>(S));
  });
}

/// Makes one arm a function, or in C++ a lambda.
class Outliner {
public:
  Outliner(const RareArm &Rare, const ASTContext &AST)
      : Function(*Rare.Function), AST(AST), Text(AST, Rare.If->getIfLoc()),
        Block(dyn_cast<CompoundStmt>(Rare.arm())) {}

  std::vector<Edit> run(std::set<std::string> &Names) {
    if (!Block || Block->body_empty() || Function.isConstexpr() ||
        !Block->getLBracLoc().isFileID() || !Block->getRBracLoc().isFileID())
      return {};
    Moved = {Block->body_begin(), Block->body_end()};
    const Stmt *Tail =
        isa<ReturnStmt, BreakStmt, ContinueStmt, GotoStmt>(Moved.back())
            ? Moved.consume_back()
            : nullptr;
    size_t Size = 0;
    for (const Stmt *S : Moved)
      Size += sizeOf(S);
    if (Size < MinSize || leaves(Moved.back()) || !findArguments(Tail))
      return {};
    const auto First = Text.statement(Moved.front()),
               Last = Text.statement(Moved.back());
    const auto Whole = Text.spanOf(Function.getSourceRange());
    if (!First || !Last || !Whole || Text[*Whole].contains('#'))
      return {};
    const Span Code{First->Begin, Text.commentAfter(Last->End).End};
    if (AST.getLangOpts().CPlusPlus)
      return {Text.replace(Code,
                           Text.placed(lambdaOf(Text.code(Code)), Code.Begin))};

    std::string Name;
    do
      Name = Text.freshName(Function.getNameAsString() + "_cold", *Whole);
    while (AST.Idents.find(Name) != AST.Idents.end() ||
           !Names.insert(Name).second);
    std::vector<std::string> Parameters, Values;
    for (const VarDecl *Var : Arguments) {
      llvm::raw_string_ostream Out(Parameters.emplace_back());
      Var->getType().print(Out, AST.getPrintingPolicy(), Var->getName());
      Values.push_back(Var->getNameAsString());
    }
    const std::string Head = llvm::formatv(
        "static {0} void {1}({2})", Cold, Name,
        Parameters.empty() ? "void" : llvm::join(Parameters, ", "));
    const unsigned Above = commentsAbove(Text, Whole->Begin).Begin;
    return {Text.replace(
                {Above, Above},
                Text.placed(Text.block(Head, Text.code(Code)) + "\n\n", Above)),
            Text.replace(Code, Name + "(" + llvm::join(Values, ", ") + ");")};
  }

private:
  std::string lambdaOf(llvm::StringRef Body) const {
    std::string Captures = "&";
    for (const VarDecl *Var : Arguments)
      Captures += ", " + Var->getNameAsString();
    return Text.block("[" + Captures + "]() " + Cold, Body) + "();";
  }

  /// A variable that the arm may change would have to live in memory, at a cost
  /// to the hot code.
  bool findArguments(const Stmt *Tail) {
    const LangOptions &Language = AST.getLangOpts();
    const Variables Vars(Function);
    const SourceManager &SM = AST.getSourceManager();
    bool Fits = Language.CPlusPlus ? Language.CPlusPlus11 : standsAlone();
    for (const Stmt *S : Moved) {
      Fits &= !needsItsPlace(S, false, false);
      const auto Assigned = assignedIn(S);
      for (const DeclRefExpr *Use : usesIn(S)) {
        // A copy has another type, and draws a warning if it is never read.
        Fits &= Use->isNonOdrUse() != NOUR_Unevaluated;
        const ValueDecl *Named = Use->getDecl();
        const auto *Var = dyn_cast<VarDecl>(Named);
        Fits &= !isa<BindingDecl>(Named) &&
                !Use->refersToEnclosingVariableOrCapture();
        if (!Var || !Var->isLocalVarDeclOrParm() ||
            isWithin(Var->getLocation(), Block, SM))
          continue;
        const QualType Type = Var->getType();
        if (Language.CPlusPlus && !Type->isVariablyModifiedType() &&
            (!Type->isScalarType() || !Var->hasLocalStorage() ||
             Var->isUsableInConstantExpressions(AST)))
          continue;
        Fits &= Var->hasLocalStorage() && Vars.isUnaliased(Var) &&
                !Type.isVolatileQualified() &&
                !Type->isVariablyModifiedType() &&
                (Var->hasInit() || isa<ParmVarDecl>(Var)) &&
                !llvm::is_contained(Assigned, Var);
        Arguments.insert(Var);
      }
    }
    // What the arm declares now ends before its last statement.
    const auto *Return = dyn_cast_or_null<ReturnStmt>(Tail);
    const Expr *Result = Return ? Return->getRetValue() : nullptr;
    if (llvm::any_of(Moved, llvm::IsaPred<DeclStmt>))
      Fits &= !Result || (Result->isEvaluatable(AST) && usesIn(Result).empty());
    return Fits && Arguments.size() <= MaxArguments;
  }

  /// Whether C code of this function means the same ahead of it.
  bool standsAlone() const {
    bool Stands = (!Function.isInlineSpecified() || Function.isStatic()) &&
                  !Function.hasAttrs() && Function.getBeginLoc().isFileID();
    for (const Decl *D : Function.decls())
      Stands &= isa<VarDecl, LabelDecl>(D);
    forEachStmt(Block, [&](const Stmt *S) {
      Stands &= functionNamedBy(S) != &Function;
    });
    return Stands;
  }

  const FunctionDecl &Function;
  const ASTContext &AST;
  SourceText Text;
  const CompoundStmt *Block;
  llvm::ArrayRef<const Stmt *> Moved;
  llvm::SetVector<const VarDecl *> Arguments;
};

bool mayBeMarked(const FunctionDecl &Function, const SourceManager &SM) {
  return Function.hasBody() && Function.getIdentifier() &&
         !Function.isConstexpr() && !Function.hasAttr<ColdAttr>() &&
         !Function.hasAttr<HotAttr>() &&
         !Function.hasAttr<AlwaysInlineAttr>() &&
         Function.getInnerLocStart().isFileID() &&
         !SM.isInSystemHeader(Function.getLocation()) &&
         (SM.isInMainFile(Function.getLocation()) &&
          (!Function.isExternallyVisible() || Function.isInlined())) &&
         sizeOf(Function.getBody()) >= MinSize;
}

} // namespace

bool isKnownToBeCold(const Stmt *Arm) {
  bool Known = false;
  forEachStmt(Arm, [&](const Stmt *S) {
    const auto *Call = dyn_cast<CallExpr>(S);
    const Decl *Callee = Call ? Call->getCalleeDecl() : nullptr;
    Known |= Callee && Callee->getMostRecentDecl()->hasAttr<ColdAttr>();
  });
  return Known;
}

std::vector<Edit> outline(std::vector<RareArm> &Arms, const ASTContext &AST) {
  const SourceManager &SM = AST.getSourceManager();
  const auto IsInArm = [&](SourceLocation Loc, const RareArm &Each) {
    return isWithin(Loc, Each.arm(), SM);
  };
  llvm::MapVector<const FunctionDecl *, llvm::SetVector<SourceLocation>> Uses;
  forEachStmt(*AST.getTranslationUnitDecl(), [&](const Stmt *S) {
    if (const FunctionDecl *Named = functionNamedBy(S))
      Uses[Named].insert(S->getBeginLoc());
  });

  std::vector<Edit> Edits;
  std::set<const IfStmt *> Done;
  for (const auto &[Function, Places] : Uses) {
    std::vector<const IfStmt *> Callers;
    for (const SourceLocation Loc : Places)
      if (const auto Caller =
              llvm::find_if(Arms, std::bind_front(IsInArm, Loc));
          Caller != Arms.end())
        Callers.push_back(Caller->If);
      else
        break;
    if (Callers.size() < Places.size() || !mayBeMarked(*Function, SM))
      continue;
    const SourceText Text(AST, Function->getInnerLocStart());
    const unsigned Start = SM.getFileOffset(Function->getInnerLocStart());
    // GCC warns of a function that is both `inline` and not.
    Edits.push_back(Text.replace(
        {Start, Start},
        (llvm::any_of(Function->redecls(),
                      std::mem_fn(&FunctionDecl::isInlineSpecified)) ||
                 Function->hasAttr<NoInlineAttr>()
             ? "__attribute__((cold))"
             : Cold) +
            " "));
    Done.insert(Callers.begin(), Callers.end());
  }

  std::set<std::string> Names;
  for (const RareArm &Each : Arms) {
    const bool IsNested =
        llvm::any_of(Arms, std::bind_front(IsInArm, Each.If->getIfLoc()));
    if (IsNested || Done.contains(Each.If))
      continue;
    for (const Edit &New : Outliner(Each, AST).run(Names)) {
      Done.insert(Each.If);
      // Several new functions may go ahead of one old one.
      const auto Same = llvm::find_if(Edits, [&](const Edit &Old) {
        return Old.File == New.File && Old.Offset == New.Offset;
      });
      if (Same == Edits.end())
        Edits.push_back(New);
      else
        Same->Text.insert(0, New.Text);
    }
  }
  llvm::erase_if(Arms,
                 [&](const RareArm &Each) { return !Done.contains(Each.If); });
  return Edits;
}

} // namespace tma::cold
