#include "rules/analysis/sharing/LocalText.h"

#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/sharing/Calls.h"
#include "rules/analysis/sharing/Spacing.h"

#include "clang/AST/OpenMPClause.h"

using namespace clang;

namespace tma::analysis::sharing {
namespace {

/// With a typedef's name only if that means the same everywhere.
std::string spell(QualType Type, const ASTContext &AST) {
  for (const auto *Alias = Type->getAs<TypedefType>(); Alias;
       Alias = Alias->desugar()->getAs<TypedefType>()) {
    const TypedefNameDecl *Name = Alias->getDecl();
    if (Name->getDeclContext()->getRedeclContext()->isTranslationUnit() &&
        !Name->getName().starts_with("_"))
      return Name->getName().str();
  }
  return plain(Type).getAsString(AST.getPrintingPolicy());
}

/// The variable or field that a slot is, or is an element of.
llvm::StringRef stemOf(const Expr *Object) {
  llvm::StringRef Stem;
  forEachStmt(Object, [&](const Stmt *S) {
    if (const ValueDecl *Named = namedBy(S); Named && Stem.empty())
      Stem = Named->getName().trim('_');
  });
  return Stem;
}

class Printer {
public:
  Printer(const LocalLoop &Code, const FunctionDecl &Function)
      : Code(Code), Function(Function), AST(Function.getASTContext()),
        Text(AST, *Code.Loop) {}

  std::optional<Edit> print() {
    std::optional<Span> Loop = Text.statement(Code.Loop);
    if (!Loop ||
        (!Code.Directive && !Text.directiveBefore(Loop->Begin).empty()))
      return std::nullopt;
    Loop->End = Text.commentAfter(Loop->End).End;
    if (Code.ThreadNumber && !hoist(*Code.ThreadNumber))
      return std::nullopt;
    for (const Slot &S : Code.Slots)
      if (!localise(S))
        return std::nullopt;
    const std::string Copy = Text.code(*Loop, Changes);
    if (Code.Directive)
      return withPragma(*Loop, Copy);
    std::string All = Before + Copy + After;
    if (llvm::is_contained(
            llvm::map_range(Code.Slots, std::mem_fn(&Slot::Form)),
            Slot::Guarded)) {
      const std::optional<std::string> Test = entryTest();
      if (!Test)
        return std::nullopt;
      if (!Test->empty())
        All = Text.ifElse(*Test, All, "");
    }
    if (!isa<CompoundStmt>(Code.Parent))
      return Text.replaceWithBlock(*Loop, All);
    return Text.replace(*Loop, Text.placed(scoped(All), Loop->Begin));
  }

private:
  /// In a block of its own, where a declaration could be in the way.
  std::string scoped(const std::string &All) const {
    const LangOptions &Language = AST.getLangOpts();
    bool IsNeeded = (!Language.CPlusPlus && !Language.C99) ||
                    !isa<CompoundStmt>(Code.Parent) || Code.ThreadNumber;
    forEachStmt(Function.getBody(), [&](const Stmt *S) {
      IsNeeded |= isa<LabelStmt, SwitchStmt>(S);
    });
    return IsNeeded ? Text.block("", All) : All;
  }

  bool hoist(const DeclStmt &Declaration) {
    const std::vector<Edit> Removal =
        Text.remove(Declaration, [](const Decl *) { return true; });
    if (Removal.size() != 1)
      return false;
    Changes[{Removal[0].Offset, Removal[0].Offset + Removal[0].Length}] = "";
    Before = Text.code(*Text.statement(&Declaration)) + "\n";
    return true;
  }

  std::string nameFor(const Slot &S) {
    const llvm::StringRef Stem = stemOf(S.Object);
    const bool IsCamel = llvm::any_of(Stem, isUppercase) && !Stem.contains('_');
    std::string Name = "local_" + Stem.str();
    if (IsCamel)
      Name = (isUppercase(Stem.front()) ? "Local" : "local") +
             llvm::convertToCamelFromSnakeCase(Stem, true);
    return Text.freshName(Name, {0, UINT_MAX});
  }

  /// A signed sum that starts from zero could overflow where the slot does not.
  QualType typeOfLocal(const Slot &S) const {
    const bool OnlyCounts =
        AST.getTypeSize(S.Type) >= 64 &&
        llvm::none_of(S.Uses, [](const SlotUse &Use) { return Use.Amount; });
    return S.Form != Slot::Delta || S.Type->isUnsignedIntegerType() ||
                   OnlyCounts
               ? S.Type
               : AST.getCorrespondingUnsignedType(S.Type);
  }

  bool localise(const Slot &S) {
    const std::string Shared = textOf(S.Object->getSourceRange(), AST);
    if (Shared.empty())
      return false;
    const std::string Local = nameFor(S);
    for (const SlotUse &Use : S.Uses)
      if (!rewrite(Use, S.IsAtomic, Local))
        return false;
    const bool Loads = S.Form == Slot::Copy || S.Form == Slot::Guarded;
    Before += llvm::formatv("{0} {1} = {2};\n", spell(typeOfLocal(S), AST),
                            Local, Loads ? Shared : "0");
    if (S.Form != Slot::Delta)
      After += llvm::formatv("\n{0} = {1};", Shared, Local);
    else
      After += llvm::formatv(
          "\nif ({0} != 0)\n{1}", Local,
          Text.indented(llvm::formatv("{0} += {1};", Shared, Local).str()));
    return true;
  }

  bool rewrite(const SlotUse &Use, bool IsAtomic, const std::string &Local) {
    const bool IsCall =
        IsAtomic && isa<CXXMemberCallExpr, AtomicExpr>(Use.User);
    const SourceManager &SM = AST.getSourceManager();
    const SourceRange Range =
        IsCall ? SM.getExpansionRange(Use.User->getSourceRange()).getAsRange()
               : Use.Object->getSourceRange();
    const std::optional<Span> Old = Text.spanOf(Range);
    // A macro of the user's may quote its argument, or do more than this.
    const bool IsInMacro =
        Use.User->getBeginLoc().isMacroID() &&
        !(isa<AtomicExpr>(Use.User) &&
          Text[Old.value_or(Span{})].starts_with("atomic_fetch_add"));
    if (!Old || IsInMacro)
      return false;
    const std::string Amount =
        Use.Amount ? textOf(Use.Amount->getSourceRange(), AST) : "1";
    Changes[*Old] =
        IsCall ? Local + (*Use.Sign > 0 ? " += " : " -= ") + Amount : Local;
    return !IsCall || !Amount.empty();
  }

  /// Whether the loop runs at all; empty if it always does.
  std::optional<std::string> entryTest() const {
    if (const auto *Range = dyn_cast<CXXForRangeStmt>(Code.Loop)) {
      const Expr *Over = bare(Range->getRangeInit());
      if (Over->getType()->isConstantArrayType())
        return "";
      if (!namedBy(Over) || standardName(Over->getType()).empty() ||
          Range->getInit())
        return std::nullopt;
      return "!" + textOf(Over->getSourceRange(), AST) + ".empty()";
    }
    const auto *For = dyn_cast<ForStmt>(Code.Loop);
    if (!For || !For->getCond())
      return std::nullopt;
    const auto [Counter, Start] = counterOf(*For);
    const auto *Test = dyn_cast<BinaryOperator>(bare(For->getCond()));
    const auto *Own = dyn_cast_or_null<DeclStmt>(For->getInit());
    if (!Counter || !Start || !Own || !Own->isSingleDecl() || !Test ||
        Test->getOpcode() != BO_LT || variableOf(Test->getLHS()) != Counter ||
        countUses(Counter, Test) != 1 || !isRepeatable(Start) ||
        !isRepeatable(Test))
      return std::nullopt;
    const auto First = Start->getIntegerConstantExpr(AST);
    const auto Limit = Test->getRHS()->getIntegerConstantExpr(AST);
    if (First && Limit && First->isNonNegative() &&
        llvm::APSInt::compareValues(*First, *Limit) < 0)
      return "";
    const Expr *Written = Start->IgnoreImplicit();
    std::string From = textOf(Written->getSourceRange(), AST);
    const std::string To = textOf(Test->getRHS()->getSourceRange(), AST);
    const bool IsZero = First && First->isZero();
    if (From.empty() || To.empty() || isa<InitListExpr>(Written) ||
        (!IsZero &&
         !AST.hasSameUnqualifiedType(Written->getType(), Counter->getType())))
      return std::nullopt;
    if (const auto *Binary = dyn_cast<BinaryOperator>(Written);
        isa<ConditionalOperator>(Written) ||
        (Binary && !Binary->isAdditiveOp() && !Binary->isMultiplicativeOp()))
      From = "(" + From + ")";
    return IsZero ? To + " > 0" : From + " < " + To;
  }

  static bool isRepeatable(const Expr *E) {
    bool Changes = false;
    forEachStmt(E, [&](const Stmt *S) {
      Changes |= assignmentTarget(S) ||
                 (isa<CallExpr>(S) &&
                  !llvm::is_contained({"size", "min", "max"}, calleeName(S)));
    });
    return !Changes;
  }

  /// The clauses of the directive that say how to share the loop out, and the
  /// others.
  std::optional<std::pair<std::string, std::string>> clauses() const {
    std::string OfLoop, OfTeam;
    for (const OMPClause *Clause : Code.Directive->clauses()) {
      if (Clause->isImplicit())
        continue;
      const bool IsOfLoop =
          isa<OMPScheduleClause, OMPCollapseClause, OMPNowaitClause>(Clause);
      if (!IsOfLoop &&
          (isa<OMPForDirective>(Code.Directive) ||
           !isa<OMPNumThreadsClause, OMPSharedClause, OMPDefaultClause,
                OMPIfClause, OMPProcBindClause, OMPFirstprivateClause>(Clause)))
        return std::nullopt;
      const std::optional<Span> Own = Text.spanOf(Clause->getBeginLoc());
      if (!Own || Clause->getBeginLoc().isMacroID())
        return std::nullopt;
      (IsOfLoop ? OfLoop : OfTeam) +=
          " " +
          (isa<OMPNowaitClause>(Clause)
               ? "nowait"
               : textOf({Clause->getBeginLoc(), Clause->getEndLoc()}, AST));
    }
    return std::pair(OfLoop, OfTeam);
  }

  std::optional<Edit> withPragma(Span Loop, const std::string &Copy) const {
    const SourceLocation Start = Code.Directive->getBeginLoc();
    const auto Clauses = clauses();
    if (Start.isMacroID() || !Clauses)
      return std::nullopt;
    const unsigned Pragma = AST.getSourceManager().getFileOffset(Start);
    const llvm::StringRef Between = Text[{Pragma, Loop.Begin}];
    if (Between.count('#') != 1 || Between.contains("//") ||
        Between.contains("/*"))
      return std::nullopt;
    std::string All =
        Before + "#pragma omp for" + Clauses->first + "\n" + Copy + After;
    All = isa<OMPForDirective>(Code.Directive)
              ? scoped(All)
              : "#pragma omp parallel" + Clauses->second + "\n" +
                    Text.block("", All);
    return Text.replace({Text.startOfLine(Pragma), Loop.End},
                        Text.marginAt(Loop.Begin).str() +
                            Text.placed(All, Loop.Begin));
  }

  const LocalLoop &Code;
  const FunctionDecl &Function;
  const ASTContext &AST;
  SourceText Text;
  Touchups Changes;
  /// Whole lines, which go around the loop.
  std::string Before, After;
};

} // namespace

std::optional<Edit> withLocalCopies(const LocalLoop &Code,
                                    const FunctionDecl &Function) {
  return Printer(Code, Function).print();
}

} // namespace tma::analysis::sharing
