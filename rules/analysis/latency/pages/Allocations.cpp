#include "rules/analysis/latency/pages/Allocations.h"

#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using namespace tma::arrays;
using tma::analysis::containerName;

namespace tma::latency {
namespace {

bool advises(StringRef Name) {
  return llvm::any_of(
      std::array{"madvise", "huge_page", "hugepage", "huge_vector",
                 "huge_array", "huge_memalign"},
      [&](StringRef Word) { return Name.contains_insensitive(Word); });
}

bool advises(const Stmt *S) {
  return advises(Call::of(S).value_or(Call{}).Name);
}

bool isVector(QualType Type) {
  return containerName(Type) == "vector" && ownsElements(Type);
}

/// `vector(n)`, `vector(n, x)`, or a call of resize, assign or reserve.
bool sizesVector(const Stmt *S) {
  const std::optional<Call> Made = Call::of(S);
  return Made && Made->Callee && Made->written() > 0 &&
         Made->Arguments.front()->getType()->isIntegerType() &&
         (Made->Object
              ? isVector(Made->Object->getType()) &&
                    Made->is({"resize", "assign", "reserve"})
              : isa<CXXConstructExpr>(S) && isVector(cast<Expr>(S)->getType()));
}

bool isSmall(const Expr *Allocation, const ASTContext &AST) {
  const std::optional<Call> Made = Call::of(Allocation);
  const QualType Element =
      pointeeOf((Made && Made->Object ? Made->Object : Allocation)->getType());
  double Bytes = Element.isNull() || Element->isIncompleteType()
                     ? 1
                     : double(AST.getTypeSizeInChars(Element).getQuantity());
  for (const Expr *Count : countsOf(Allocation)) {
    Expr::EvalResult Value;
    if (!Count->EvaluateAsInt(Value, AST))
      return false;
    Bytes *= Value.Val.getInt().roundToDouble();
  }
  return Bytes < 2 * HugePageBytes;
}

} // namespace

llvm::SmallVector<const Expr *, 2> countsOf(const Expr *Allocation) {
  if (const auto *New = dyn_cast<CXXNewExpr>(Allocation))
    return New->getArraySize()
               ? llvm::SmallVector<const Expr *, 2>{*New->getArraySize()}
               : llvm::SmallVector<const Expr *, 2>{};
  const Call Made = *Call::of(Allocation);
  if (Made.is({"calloc"}))
    return {Made.Arguments[0], Made.Arguments[1]};
  if (Made.is({"mmap"}))
    return {Made.Arguments[1]};
  if (Allocation->getType()->isRecordType() &&
      elementTypeOf(Allocation->getType()).isNull())
    return {};
  return {sizesVector(Allocation) ? Made.Arguments.front()
                                  : Made.Arguments.back()};
}

Allocations::Allocations(Storage &Memory) : Memory(Memory), Code(Memory.Code) {
  for (const Stmt *S : Code.statements()) {
    if (Code.isPattern(S))
      continue;
    if (sizesVector(S) && isa<CallExpr>(S))
      Sizings.push_back(cast<Expr>(S));
    if (advises(S) && Call::of(S)->written() > 0)
      Code.forEach(Call::of(S)->Arguments.front(), [&](const Stmt *Part) {
        const auto *E = dyn_cast<Expr>(Part);
        if (const Entity *Named = E ? Code.named(E) : nullptr)
          Advised.insert(Named);
      });
  }
}

void Allocations::trace(const Stmt *S) {
  const auto *E = dyn_cast<Expr>(S);
  if (!E || Code.isPattern(S))
    return;
  const auto *Member = dyn_cast<MemberExpr>(S);
  const auto *Name = dyn_cast<DeclRefExpr>(S);
  const std::optional<Call> Made = Call::of(S);
  Cells Where;
  if (sizesVector(S) || isa<CXXNewExpr>(S) ||
      (Made && Made->is({"make_unique"})))
    add(E);
  else if (Subscript::of(S) ||
           (Name && Name->getDecl()->getType()->isReferenceType()))
    Where = Memory.of(E);
  else if (Member && Member->isArrow() &&
           !isa<CXXThisExpr>(bare(Member->getBase())))
    Where = Memory.behind(Member->getBase());
  else if (Made && Made->Object && Made->is({"push_back", "emplace_back"}))
    Where = Memory.behind(Made->Object);
  else if (Made &&
           Made->is(
               {"memset", "memcpy", "fill", "fill_n", "iota", "generate"}) &&
           !Made->Object)
    Where = Memory.behind(Made->Arguments.front(), /*AsBytes=*/true);

  for (const Cell &Each : Where)
    add(Each);
  const auto IsVague = [](const Cell &C) { return C.Kind == Cell::Anywhere; };
  IsIncomplete |= !Where.empty() && llvm::all_of(Where, IsVague);
}

void Allocations::add(const Cell &Where) {
  if (Where.Kind == Cell::Allocated)
    return add(Where.From);
  if (Where.Kind == Cell::Owned && isVector(Where.From->getType())) {
    const Entities Holders = holdersOf(Where.From);
    for (const Entity *Holder : Holders)
      addVector(*Holder);
    IsIncomplete |= Holders.empty();
  }
  if (Where.Kind != Cell::Variable || isAutomatic(*Where.Holder))
    return;
  for (const ValueDecl *Each : Where.Holder->Declarations) {
    const auto *Var = dyn_cast<VarDecl>(Each);
    if (!Var || !Var->isThisDeclarationADefinition() || Var->isTemplated() ||
        !Var->getType()->isConstantSizeType() ||
        uint64_t(Var->getASTContext()
                     .getTypeSizeInChars(Var->getType())
                     .getQuantity()) < 2 * HugePageBytes)
      continue;
    IsAdvised |= Advised.contains(Where.Holder);
    if (!Advised.contains(Where.Holder))
      Static.insert(Var);
    return;
  }
  const bool IsElsewhere = hiddenAccessTo(*Where.Holder, Code).has_value();
  IsIncomplete |= IsElsewhere;
  Memory.WantsMore |= IsElsewhere;
}

void Allocations::add(const Expr *Allocation) {
  if (Code.isPattern(Allocation) ||
      isSmall(Allocation, Code.contextOf(Allocation)))
    return;
  const std::optional<Call> Made = Call::of(Allocation);
  const Entity *Holder = Made && Made->Object
                             ? originOf(Made->Object, Code).Holder
                             : useOf(Allocation, Code).Target;
  if (Made && Made->is({"posix_memalign"}))
    if (const auto *Address = dyn_cast<UnaryOperator>(
            Made->Arguments.front()->IgnoreParenCasts()))
      Holder = Code.named(bare(Address->getSubExpr()));
  const FunctionDecl *Function = Code.functionOf(Allocation);
  bool HasAdvice = Advised.contains(Holder) ||
                   (Function && advises(Function->getNameAsString()));
  for (const Stmt *S = Allocation; isa_and_nonnull<Expr>(S);
       S = Code.parentOf(S))
    HasAdvice |= advises(S);
  IsAdvised |= HasAdvice;
  if (!HasAdvice)
    Dynamic.insert(Allocation);
}

Entities Allocations::holdersOf(const Expr *Vector) {
  Entities Found;
  for (const Cell &Owner : Memory.of(Vector))
    if (const Entity *Holder =
            Owner.Field ? &Code.entity(Owner.Field) : Owner.Holder;
        Holder && isVector(Holder->decl().getType()))
      Found.insert(Holder);
  return Found;
}

void Allocations::addVector(const Entity &Holder) {
  if (!Followed.insert(&Holder))
    return;
  const size_t Known = Dynamic.size();
  bool IsGiven = false;
  for (const Source &Each : sourcesOf(Holder, Code)) {
    IsGiven |= Each.Kind != Source::Nothing;
    IsAdvised |= advises(Each.Value);
    if (sizesVector(Each.Value))
      add(Each.Value);
    else if (Each.Kind == Source::Held && !advises(Each.Value))
      addVector(*Each.Holder);
  }
  for (const Expr *Each : Sizings)
    if (holdersOf(Call::of(Each)->Object).contains(&Holder))
      add(Each);
  // Another unit may give it its size.
  if (!IsGiven && Known == Dynamic.size())
    Memory.WantsMore = IsIncomplete = true;
}

} // namespace tma::latency
