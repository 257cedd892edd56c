// A reference or a pointer to an element can give way to an index, as long as
// its array keeps the name that it has:
//
//   for (auto &P : Ps) P.X++;     for (size_t i = 0; i < Ps.size(); ++i)
//   Ps.X[i]++; T *P = &Ps[I]; P->X++;        Ps.X[I]++;
#include "rules/analysis/columns/walk/Reach.h"
#include "rules/analysis/columns/walk/Walker.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

/// Whether it could matter to a call that an object is no longer const.
bool overloadsOnConst(const RecordDecl *Record) {
  const auto *Class = dyn_cast_or_null<CXXRecordDecl>(Record);
  return Class && !isInLibrary(*Class) &&
         llvm::any_of(Class->methods(), [&](const CXXMethodDecl *One) {
           return One->isConst() &&
                  llvm::any_of(
                      Class->methods(), [&](const CXXMethodDecl *Other) {
                        return !Other->isConst() &&
                               Other->getDeclName() == One->getDeclName();
                      });
         });
}

bool returnsMember(const CXXMethodDecl *Method) {
  const auto *Body =
      dyn_cast_or_null<CompoundStmt>(Method ? Method->getBody() : nullptr);
  const auto *Return = Body && Body->size() == 1
                           ? dyn_cast<ReturnStmt>(Body->body_front())
                           : nullptr;
  const auto *Member =
      Return ? dyn_cast<MemberExpr>(Return->getRetValue()->IgnoreImpCasts())
             : nullptr;
  return Member && Member->isImplicitAccess() && Method->param_empty() &&
         !Method->isVirtual();
}

} // namespace

/// For a local number or pointer.
bool Walker::isUnchanged(const Expr *Variable, const Reach &During) const {
  const VarDecl *Named = variableOf(Variable);
  if (!Named || !Named->getType()->isScalarType() ||
      Named->getType().isVolatileQualified())
    return isa<IntegerLiteral>(Variable->IgnoreParenImpCasts());
  if (Named->getType().isConstQualified())
    return true;
  const DeclContext *Home = Named->getDeclContext();
  while (isa<CapturedDecl>(Home))
    Home = Home->getParent();
  const auto *Owner =
      Named->hasLocalStorage() ? dyn_cast<FunctionDecl>(Home) : nullptr;
  return Owner && !During.mayAssign(*Named) &&
         llvm::all_of(usesIn(Owner->getBody()), [&](const DeclRefExpr *Use) {
           const Stmt *Outer = consumerOf(Use);
           const bool IsCaptured = Use->refersToEnclosingVariableOrCapture();
           return Use->getDecl() != Named || !Outer || isa<LambdaExpr>(Outer) ||
                  (isReadOnly(Use) && !isa<MemberExpr>(Parents.lookup(Use))) ||
                  (!IsCaptured && assignmentTarget(Outer) &&
                   bare(assignmentTarget(Outer)) == Use);
         });
}

bool Walker::isStable(const Expr *Array, const Reach &During) const {
  const Expr *E = Array->IgnoreParenImpCasts();
  if (isa<CXXThisExpr>(E))
    return true;
  const bool IsFixed =
      E->getType()->isArrayType() || kindOf(E) == Kind::StdArray;
  const bool IsHandle = kindOf(E) != Kind::None && !IsFixed;
  if (const VarDecl *Named = variableOf(E)) {
    if (Indexed.contains(Named))
      return false;
    if (E->getType()->isPointerType() && isUnchanged(E, During))
      return true;
    return IsHandle ? !During.mayReseat(E) : !E->getType()->isPointerType();
  }
  if ((IsHandle && During.mayReseat(E)) ||
      (!IsHandle && E->getType()->isPointerType()))
    return false;
  if (const auto *Member = dyn_cast<MemberExpr>(E))
    return isStable(Member->getBase(), During);
  if (const auto *Getter = dyn_cast<CXXMemberCallExpr>(E))
    return Getter->isLValue() && returnsMember(Getter->getMethodDecl()) &&
           isStable(Getter->getImplicitObjectArgument(), During);
  const auto *Call = dyn_cast<CXXOperatorCallExpr>(E);
  const auto *Row = dyn_cast<ArraySubscriptExpr>(E);
  if (Call && Call->getOperator() == OO_Subscript && isPure(Call))
    return !During.mayReseat(E) && isStable(Call->getArg(0), During) &&
           isUnchanged(Call->getArg(1), During);
  return Row && isStable(Row->getBase(), During) &&
         isUnchanged(Row->getIdx(), During);
}

bool Walker::canBeIndex(const VarDecl &Variable, const Position &At,
                        llvm::ArrayRef<const Stmt *> Within) const {
  const Reach During(Within, *this);
  const QualType Type = Variable.getType();
  if (Within.empty() || At.IsChecked || !Variable.hasLocalStorage() ||
      !Variable.getIdentifier() || Variable.hasAttrs() ||
      slotOf(At.Array).empty() || !isPlain(At.Array) ||
      !isStable(At.Array, During))
    return false;
  const bool IsPointer = kindOf(Type) == Kind::Pointer;
  const bool IsCopy = !IsPointer && !Type->isReferenceType();
  if (IsCopy &&
      (!HotCode.contains(Within.front()) || During.mayWriteElements()))
    return false;
  const bool GainsWrites = IsCopy || (IsPointer ? Type->getPointeeType()
                                                : Type.getNonReferenceType())
                                         .isConstQualified();
  std::set<StringRef> Needed;
  for (const Expr *Each : {At.Array, At.IndexAsWritten})
    forEachStmt(Each, [&](const Stmt *S) {
      if (const auto *Name = dyn_cast<DeclRefExpr>(S);
          Name && Name->getDecl()->getIdentifier())
        Needed.insert(Name->getDecl()->getName());
      if (const auto *Member = dyn_cast<MemberExpr>(S);
          Member && Member->isImplicitAccess() &&
          Member->getMemberDecl()->getIdentifier())
        Needed.insert(Member->getMemberDecl()->getName());
    });
  bool IsFit = !Needed.contains(Variable.getName()), IsUsed = false;
  for (const Stmt *Each : Within) {
    IsFit &= !IsCopy || isMereCopy(Variable, Each);
    forEachStmt(Each, [&](const Stmt *S) {
      if (const auto *Declaration = dyn_cast<DeclStmt>(S))
        for (const Decl *D : Declaration->decls())
          IsFit &=
              !isa<VarDecl>(D) || !Needed.contains(cast<VarDecl>(D)->getName());
      const auto *Use = dyn_cast<DeclRefExpr>(S);
      if (!Use || Use->getDecl() != &Variable)
        return;
      const auto *Outer = dyn_cast_or_null<Expr>(consumerOf(Use));
      const MemberExpr *Field = Outer ? asField(Outer) : nullptr;
      IsUsed = true;
      IsFit &=
          Outer && isPlain(Field ? cast<Expr>(Field) : Use) &&
          !Use->refersToEnclosingVariableOrCapture() &&
          !isa<LambdaExpr>(Outer) &&
          !(IsPointer && (IsCxx ? !Field : !isReadOnly(Use))) &&
          !(GainsWrites && overloadsOnConst((Field ? cast<Expr>(Field) : Use)
                                                ->getType()
                                                ->getAsRecordDecl()));
    });
  }
  return IsFit && IsUsed;
}

bool Walker::turnIntoIndex(const VarDecl &Variable,
                           const DeclStmt &Declaration) {
  const Kind Is = kindOf(Variable.getType());
  const auto *Block =
      dyn_cast_or_null<CompoundStmt>(Parents.lookup(&Declaration));
  if ((Is != Kind::Element && Is != Kind::Pointer) || !Block ||
      !Declaration.isSingleDecl() || !isPlain(&Declaration) ||
      (Is == Kind::Pointer && Variable.getType()->isReferenceType()))
    return false;
  const Expr *Source = bare(Variable.getInit());
  if (Is == Kind::Element && !Variable.getType()->isReferenceType()) {
    if (!HotCode.contains(&Declaration) ||
        !isa<CXXConstructExpr, ImplicitCastExpr>(Source) ||
        llvm::range_size(Source->children()) != 1)
      return false;
    Source = bare(cast<Expr>(*Source->child_begin()));
  }
  if (kindOf(Source) != Is || slotOf(Source).empty())
    return false;
  std::optional<Position> At =
      Is == Kind::Pointer ? positionBehind(Source) : positionOf(Source);
  const llvm::ArrayRef<const Stmt *> Rest(
      std::next(llvm::find(Block->body(), &Declaration)), Block->body_end());
  if (!At || !At->IndexAsWritten || !isPlain(At->IndexAsWritten) ||
      !At->IndexAsWritten->IgnoreImpCasts()->getType()->isIntegerType() ||
      !canBeIndex(Variable, *At, Rest))
    return false;

  const Slot Of = slotOf(Source);
  const Expr *Index = At->IndexAsWritten;
  Region Where = *regionOf(Declaration.getSourceRange());
  cover(*At);
  cover(Variable.getInit());
  if (isUnchanged(Index, Reach(Rest, *this))) {
    const StringRef Text = fileOf(Where);
    const unsigned Next = Text.size() - Text.substr(Where.End).ltrim().size();
    Where.End = Next;
    rewrite(Of, Where, "");
  } else {
    const std::string Name = Variable.getName().str();
    const std::string Type = IsCxx ? "auto"
                                   : Index->IgnoreImpCasts()
                                         ->getType()
                                         .getUnqualifiedType()
                                         .getAsString(AST.getPrintingPolicy());
    rewrite(Of, Where, "const " + Type + " " + Name + " = " + At->Index + ";");
    At->Index = Name;
    At->IndexAsWritten = nullptr;
  }
  Borrowed[&Variable] = Of;
  Indexed.try_emplace(&Variable, *At);
  return true;
}

std::string Walker::localName(StringRef Wanted, const Stmt *Where) const {
  const auto Identifier = AST.Idents.find(Wanted);
  bool IsTaken = false;
  if (Identifier != AST.Idents.end()) {
    IsTaken = Identifier->second->hadMacroDefinition();
    for (const DeclContext *Outer = Scope; Outer; Outer = Outer->getParent())
      if (const auto *Function = dyn_cast<FunctionDecl>(Outer))
        IsTaken |= llvm::is_contained(
            llvm::map_range(Function->parameters(),
                            std::mem_fn(&NamedDecl::getName)),
            Wanted);
      else if (Outer->isLookupContext())
        IsTaken |= !Outer->lookup(Identifier->second).empty();
  }
  IsTaken |= countWord(textOf(Where->getSourceRange(), AST), Wanted) != 0;
  for (const Stmt *Outer = Where; Outer; Outer = Parents.lookup(Outer)) {
    IsTaken |= NewLocals.lookup(Outer) == Wanted;
    for (const Stmt *Sibling : Outer->children())
      if (const auto *Declaration = dyn_cast_or_null<DeclStmt>(Sibling))
        for (const Decl *D : Declaration->decls())
          IsTaken |= isa<VarDecl>(D) && cast<VarDecl>(D)->getName() == Wanted;
  }
  return IsTaken ? "" : Wanted.str();
}

bool Walker::turnIntoCountedLoop(const CXXForRangeStmt &Loop) {
  const VarDecl &Variable = *Loop.getLoopVariable();
  const Expr *Range = Loop.getRangeInit();
  const std::optional<Region> Header =
      regionOf({Variable.getBeginLoc(), Range->getEndLoc()});
  Position At{Range};
  const Reach During(Loop.getBody(), *this);
  if (!Header || Loop.getInit() || !isPlain(&Loop) || During.Resizes ||
      kindOf(Variable.getType()) != Kind::Element ||
      !canBeIndex(Variable, At, Loop.getBody()))
    return false;
  std::string Index = Variable.getName().str();
  for (const StringRef Each : {"k", "j", "i"})
    if (!localName(Each, &Loop).empty())
      Index = Each;
  At.Index = NewLocals[&Loop] = Index;
  Borrowed[&Variable] = slotOf(Range);
  Indexed.try_emplace(&Variable, At);
  // Its size is taken once where a store might change it, as far as a compiler
  // knows.
  const std::string Size =
      textOf(Range->getSourceRange(), AST).str() + ".size()";
  const std::string Count = localName("count", &Loop);
  const bool IsHot = HotCode.contains(Loop.getBody());
  need(slotOf(Range), ownerOf(Range), "size");
  rewrite(slotOf(Range), *Header, [=](Writer &Out) {
    const bool IsOnce =
        Out.needs(Part::Functions, "hoisted") && !Count.empty() && IsHot;
    return "std::size_t " + Index + " = 0" +
           (IsOnce ? ", " + Count + " = " + Size : "") + "; " + Index + " < " +
           (IsOnce ? Count : Size) + "; ++" + Index;
  });
  return true;
}

void Walker::walkRangeFor(const CXXForRangeStmt &Loop) {
  const Expr *Range = Loop.getRangeInit();
  const VarDecl &Variable = *Loop.getLoopVariable();
  const Kind Is = kindOf(Range);
  const bool IsContainer = Is == Kind::Array || !slotOfAll(Is).empty();
  const Expr *Item = bare(Variable.getInit());
  const bool IsCopy = kindOf(Variable.getType()) == Kind::Element &&
                      !Variable.getType()->isReferenceType();
  if (IsCopy && isa<CXXConstructExpr>(Item))
    Item = bare(cast<CXXConstructExpr>(Item)->getArg(0));
  const Slot Of = IsContainer ? slotOf(Range) : slotOf(Item);
  if (IsContainer)
    accept(Range);
  if (Is == Kind::Array &&
      (kindOf(Item) != Kind::Element || isa<ArraySubscriptExpr>(bare(Range))))
    block(Of, Range->getSourceRange(),
          "this loop runs over the rows of a matrix");
  walk(Loop.getInit());
  walk(Range);
  if (IsContainer && turnIntoCountedLoop(Loop))
    return walk(Loop.getBody());

  if (IsContainer) {
    const bool IsConst = Item->getType().isConstQualified();
    for (const std::string End : {"begin", "end"})
      need(Of, ownerOf(Range),
           End + (IsConst && ownsElements(ownerOf(Range)) ? " const" : ""));
    for (const StringRef Operator : {"*", "++", "!="})
      need(Of, IsConst ? Part::ConstPtr : Part::Ptr, Operator);
  } else {
    for (const Stmt *Each : std::initializer_list<const Stmt *>{
             Loop.getBeginStmt(), Loop.getEndStmt(), Loop.getCond(),
             Loop.getInc(),
             kindOf(Item) == Kind::Element ? Item
                                           : cast<Stmt>(Loop.getLoopVarStmt())})
      walk(Each);
    accept(Item);
  }
  if (kindOf(Item) == Kind::Element && !Of.empty()) {
    if (IsCopy && HotCode.contains(Loop.getBody()) &&
        isMereCopy(Variable, Loop.getBody()) &&
        !Reach(Loop.getBody(), *this).mayWriteElements())
      Views.insert(&Variable);
    flow(Of, slotOf(Variable));
    flow(addressOf(slotOf(Variable)), addressOf(Of));
    if (slotOf(Variable).empty())
      copyInLoop(Loop, Of, Item);
  }
  walk(Loop.getBody());
}

/// `for (auto P : Ps)` must go on making copies.
void Walker::copyInLoop(const CXXForRangeStmt &Loop, const Slot &Of,
                        const Expr *Item) {
  const VarDecl &Variable = *Loop.getLoopVariable();
  if (HotCode.contains(Loop.getBody()) &&
      !(Form.isTrivial() && isMereCopy(Variable, Loop.getBody())))
    block(Of, Variable.getSourceRange(),
          "the hot loop copies each element whole, which would read every "
          "column");
  need(Of, standInFor(Item), "value");
  const SourceRange Type =
      specifierOf(Variable.getTypeSourceInfo()->getTypeLoc()).getSourceRange();
  if (textOf(Type, AST) == "auto")
    rewrite(Of, Type, qualifier() + Form.Spelling);
}

} // namespace tma::analysis::columns
