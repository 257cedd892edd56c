#include "rules/analysis/arrays/values/Lengths.h"

#include "rules/analysis/effects/Syntax.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma::arrays {
namespace {

/// Through casts that keep every size.
const Expr *stripped(const Expr *E) {
  for (E = bare(E);
       isa<CastExpr>(E) && E->getType()->isIntegerType() &&
       cast<CastExpr>(E)->getSubExpr()->getType()->isIntegerType();)
    E = bare(cast<CastExpr>(E)->getSubExpr());
  return E;
}

bool isReference(const Entity &Holder) {
  const auto *Function = dyn_cast<FunctionDecl>(&Holder.decl());
  const QualType Type =
      Function ? Function->getReturnType() : Holder.decl().getType();
  return Type->isReferenceType() ||
         (Type->isPointerType() && heldType(Holder)->isRecordType());
}

/// The references that a holder is lent to and that give it new storage, each
/// with the argument or the initialiser.
std::vector<Use> refillingLoansOf(const Entity &Holder, const Program &Code,
                                  unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 6;
  std::vector<Use> Loans;
  for (const Expr *Mention : mentionsOf(Holder, Code))
    if (const Use Loan = useOf(Mention, Code);
        Loan.Kind == Use::Flow && isReference(*Loan.Target) &&
        !heldType(*Loan.Target).isConstQualified() && Loan.Target != &Holder &&
        (Depth == MaxDepth ||
         llvm::any_of(sourcesOf(*Loan.Target, Code),
                      std::mem_fn(&Source::Receiver)) ||
         !refillingLoansOf(*Loan.Target, Code, Depth + 1).empty()))
      Loans.push_back(Loan);
  return Loans;
}

} // namespace

Polynomial Length::total() const {
  Polynomial Product = 1;
  for (const Polynomial &Each : Factors)
    Product = Product * Each;
  return Product;
}

const Stmt *unclearRefillOf(const Entity &Holder, const Program &Code) {
  const std::vector<Use> Loans = refillingLoansOf(Holder, Code);
  return Loans.empty() ? nullptr : Loans.front().Whole;
}

void Lengths::addFactors(Framed Count, std::vector<Framed> &Factors) {
  const Expr *E = stripped(Count.E);
  const auto *Product = dyn_cast<BinaryOperator>(E);
  if (Product && Product->getOpcode() == BO_Mul) {
    addFactors({Product->getLHS(), Count.In}, Factors);
    return addFactors({Product->getRHS(), Count.In}, Factors);
  }
  // A name is better than its definition, unless that is a product.
  std::vector<Framed> Inner;
  if (const Framed Meant = Vals.definitionOf(E, *Count.In); Meant.E)
    addFactors(Meant, Inner);
  if (Inner.size() > 1 ||
      (Inner.size() == 1 && isa<UnaryExprOrTypeTraitExpr>(Inner.front().E)))
    llvm::append_range(Factors, Inner);
  else
    Factors.push_back(
        {isa<UnaryExprOrTypeTraitExpr>(E) ? E : Count.E, Count.In});
}

std::optional<std::vector<Framed>> Lengths::factorsOf(const Source &Allocation,
                                                      QualType Element,
                                                      const Frame &In) {
  std::vector<Framed> Factors;
  for (const Expr *Count : Allocation.Counts)
    addFactors({Count, &In}, Factors);
  if (!Allocation.CountsBytes)
    return Factors;
  const ASTContext &AST = Code.contextOf(Allocation.Value);
  const auto IsElementSize = [&](const Framed &Factor) {
    const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(Factor.E);
    if (!Size || Size->getKind() != UETT_SizeOf)
      return false;
    const QualType Type = Size->getTypeOfArgument();
    return Type->isVariableArrayType()
               ? Element->isVariableArrayType()
               : Element->isConstantSizeType() &&
                     Code.contextOf(Size).getTypeSize(Type) ==
                         AST.getTypeSize(Element);
  };
  if (Element->isIncompleteType() || Element->isDependentType())
    return std::nullopt;
  if (const auto Size = llvm::find_if(Factors, IsElementSize);
      Size != Factors.end())
    Factors.erase(Size);
  else if (const auto *Number =
               dyn_cast<IntegerLiteral>(bare(Factors.back().E));
           Number && Factors.size() > 1 && Element->isConstantSizeType() &&
           Number->getValue() == AST.getTypeSizeInChars(Element).getQuantity())
    Factors.pop_back();
  else if (!Element->isCharType())
    return std::nullopt;
  return Factors;
}

bool Lengths::addAllocation(const Source &From, const Frame &In,
                            Search &Found) {
  const std::optional<std::vector<Framed>> Factors =
      factorsOf(From, Found.Element, In);
  if (!Factors)
    return false;
  const Expr *Origin = Found.Factory ? Found.Factory : From.Value;
  Length Size{textKeyOf(Origin->getBeginLoc(), Code.contextOf(Origin))};
  for (const Framed &Each : *Factors)
    Size.Factors.push_back(count(Each.E, *Each.In));
  if (OfRows) {
    const Framed Row = OfRows(From, In);
    if (!Row.E)
      return false;
    Size.Factors = {Size.total(), count(Row.E, *Row.In)};
  }
  Found.add(std::move(Size));
  return true;
}

bool Lengths::addFixed(const Source &Held, const Frame &In, Search &Found) {
  Length Size{tagOf(Held.Holder)};
  const auto Written =
      llvm::find_if(Held.Holder->Declarations, [](const ValueDecl *D) {
        return !dimensionsOf(*D).empty() && dimensionsOf(*D).front();
      });
  const std::optional<uint64_t> Fixed = fixedLengthOf(heldType(*Held.Holder));
  if (Written != Held.Holder->Declarations.end()) {
    const Expr *Count = dimensionsOf(**Written).front();
    std::vector<Framed> Factors;
    addFactors({Count, &Vals.frameOf(Code.functionOf(Count), In)}, Factors);
    for (const Framed &Each : Factors)
      Size.Factors.push_back(Vals.of(Each.E, *Each.In));
  }
  if (Fixed && (Size.Factors.empty() || !Vals.same(Size.total(), *Fixed)))
    Size.Factors = {*Fixed};
  if (Size.Factors.empty() || OfRows)
    return false;
  Found.add(std::move(Size));
  return true;
}

bool Lengths::addLocal(const Source &Held, const Frame &In, Search &Found) {
  const auto *Var = analysis::variableOf(Held.Value);
  const Frame &Home = Vals.frameOf(functionOf(*Var), In);
  if (!Found.Seen.emplace(Held.Holder, &Home).second)
    return true;
  const auto *Parameter = dyn_cast<ParmVarDecl>(Var);
  if (Parameter) {
    const Framed Given = Vals.argumentFor(*Parameter, Home);
    if (!Given.E || !add(originOf(Given.E, Code), *Given.In, Found))
      return false;
  }
  const auto AddOwn = [&](const Source &Each, const Frame &Where,
                          const Stmt *At) {
    const size_t Before = Found.Sizes.size();
    if (!add(Each, Where, Found))
      return false;
    // An iteration may see the array of an earlier one, with its own sizes.
    for (const Stmt *Loop = Code.loopAround(At); Loop;
         Loop = Code.loopAround(Loop))
      for (const Length &Size : llvm::drop_begin(Found.Sizes, Before))
        if (!analysis::isWithin(Var->getLocation(), Loop,
                                Var->getASTContext().getSourceManager()) &&
            Vals.variesIn(Size.total(), Loop, Home))
          return false;
    return true;
  };
  for (const Source &Each : sourcesOf(*Held.Holder, Code)) {
    const FunctionDecl *Where = Code.functionOf(Each.Giver);
    const bool IsOtherCopy = Where != Home.Function &&
                             &Code.entity(Where) == &Code.entity(Home.Function);
    if ((Parameter && !Each.Receiver) || IsOtherCopy)
      continue;
    if (Where != Home.Function || !AddOwn(Each, Home, Each.Giver))
      return false;
  }
  return llvm::all_of(
      refillingLoansOf(*Held.Holder, Code), [&](const Use &Loan) {
        const Frame *Callee = isa<ParmVarDecl>(Loan.Target->decl())
                                  ? Vals.enter(cast<Expr>(Loan.By), Home)
                                  : nullptr;
        if (!Callee || Code.functionOf(Loan.By) != Home.Function)
          return false;
        const auto Inside =
            llvm::find_if(Loan.Target->Mentions, [&](const Expr *Mention) {
              return Code.functionOf(Mention) == Callee->Function;
            });
        return Inside != Loan.Target->Mentions.end() &&
               AddOwn(originOf(*Inside, Code), *Callee, Loan.By);
      });
}

bool Lengths::addGlobal(const Entity &Holder, Search &Found) {
  if (!Found.Seen.emplace(&Holder, nullptr).second)
    return true;
  if (unclearRefillOf(Holder, Code))
    return false;
  return llvm::all_of(sourcesOf(Holder, Code), [&](const Source &Each) {
    return Vals.always(Each.Giver, [&](const Frame &In) {
      Search Trial{Found.Element, {}, Found.Seen};
      if (!add(Each, In, Trial) ||
          !llvm::all_of(Trial.Sizes, [&](const Length &Size) {
            return Vals.isFixed(Size.total());
          }))
        return false;
      for (Length &Size : Trial.Sizes)
        Found.add(std::move(Size));
      return true;
    });
  });
}

bool Lengths::addField(const Source &Held, const Frame &In, Search &Found) {
  const auto *Member = dyn_cast<MemberExpr>(Held.Value);
  const std::optional<Invariant> &Known =
      invariantOf(*Held.Holder, Found.Element);
  if (!Member || !Known)
    return false;
  const Object Whole = Vals.objectOf(Member->getBase(), In);
  for (Length Size : Known->Sizes) {
    for (Polynomial &Factor : Size.Factors)
      for (const Entity *Field : Known->Fields)
        Factor = Factor.substitute(Vals.placeholder(tagOf(Field)).asSymbol(),
                                   Vals.fieldOf(Whole, *Field, Member, In));
    // What no field holds differs from one object to the next.
    for (const auto [Index, Factor] : llvm::enumerate(Size.Factors))
      if (Factor == Vals.placeholder("unnamed"))
        Factor = Vals.placeholder(Whole.Key + tagOf(Held.Holder) +
                                  llvm::utostr(Index));
    Found.add(std::move(Size));
  }
  return true;
}

bool Lengths::addHolder(const Source &Held, const Frame &In, Search &Found) {
  const Entity &Holder = *Held.Holder;
  if (isa<FunctionDecl>(Holder.decl())) {
    const Frame *Callee = Vals.enter(Held.Value, In);
    const llvm::SaveAndRestore Within(
        Found.Factory,
        Found.Factory || isReference(Holder) ? Found.Factory : Held.Value);
    return Callee &&
           llvm::all_of(sourcesOf(Holder, Code), [&](const Source &Each) {
             return Code.functionOf(Each.Giver) != Callee->Function ||
                    add(Each, *Callee, Found);
           });
  }
  if (heldType(Holder)->isArrayType() || fixedLengthOf(heldType(Holder)))
    return (isReference(Holder) && isAutomatic(Holder))
               ? addLocal(Held, In, Found)
               : addFixed(Held, In, Found);
  if (isa<FieldDecl>(Holder.decl()))
    return addField(Held, In, Found);
  return isAutomatic(Holder) ? addLocal(Held, In, Found)
                             : addGlobal(Holder, Found);
}

bool Lengths::add(const Source &From, const Frame &In, Search &Found) {
  if (const auto *Choice = dyn_cast<ConditionalOperator>(From.Value))
    return add(originOf(Choice->getTrueExpr(), Code), In, Found) &&
           add(originOf(Choice->getFalseExpr(), Code), In, Found);
  switch (From.Kind) {
  case Source::Nothing:
    return true;
  case Source::Allocation:
    return addAllocation(From, In, Found);
  case Source::Held:
    return addHolder(From, In, Found);
  default:
    return false;
  }
}

std::optional<LengthList> Lengths::of(const Expr *Array, const Frame &In) {
  const Source From = originOf(Array, Code);
  return of(
      From,
      elementTypeOf(From.Holder ? heldType(*From.Holder) : Array->getType()),
      In);
}

std::optional<LengthList> Lengths::of(const Source &From, QualType Element,
                                      const Frame &In) {
  Search Found{Element};
  if (Found.Element.isNull() || !add(From, In, Found) || Found.Sizes.empty())
    return std::nullopt;
  return Found.Sizes;
}

bool Lengths::isAllocator(const Expr *Call, QualType Element) {
  Search Found{Element};
  const FunctionDecl *Callee = Code.definitionOf(Call);
  bool OnlyAllocates = Callee != nullptr;
  Code.forEach(Callee ? Callee->getBody() : nullptr, [&](const Stmt *S) {
    const auto *Name = dyn_cast<DeclRefExpr>(S);
    if (!Name || !Name->getType()->isVoidPointerType())
      return;
    const Use Each = useOf(Name, Code);
    const std::optional<arrays::Call> Made = arrays::Call::of(Each.By);
    OnlyAllocates &= Each.Kind == Use::Test || Each.Kind == Use::Refill ||
                     isa<ReturnStmt>(Each.By) || (Made && Made->is({"memset"}));
  });
  return OnlyAllocates &&
         add(originOf(Call, Code), Vals.anyCallOf(Code.functionOf(Call)),
             Found) &&
         Found.Sizes.size() == 1;
}

Polynomial Lengths::count(const Expr *Count, const Frame &In) {
  Framed Meant{Count, &In};
  for (Framed Next = Meant; Next.E;
       Next = Vals.definitionOf(stripped(Next.E), *Next.In))
    Meant = Next;
  const std::optional<Call> Made = Call::of(stripped(Meant.E));
  if (Made && Made->is({"size", "ssize"}) && !OfRows && !IsCounting) {
    const llvm::SaveAndRestore Once(IsCounting, true);
    const std::optional<LengthList> Sizes =
        of(Made->Object ? Made->Object : Made->Arguments.front(), *Meant.In);
    if (Sizes && llvm::all_of(*Sizes, [&](const Length &Each) {
          return Vals.same(Each.total(), Sizes->front().total());
        }))
      return Sizes->front().total();
  }
  return Vals.of(Count, In);
}

bool Lengths::isWhole(llvm::ArrayRef<const Expr *> Counts, const Expr *Array,
                      bool InBytes) {
  const Expr *Count = Counts.front();
  const Source From = originOf(Array, Code);
  if (!From.Holder)
    return false;
  const QualType Element = elementTypeOf(heldType(*From.Holder));
  if (Element.isNull())
    return false;
  // `a.size()` is the length of `a`, whatever that is.
  const auto IsOwnSize = [&](const Framed &Factor, const Frame &In) {
    const std::optional<Call> Made = Call::of(stripped(Factor.E));
    return Made && Made->Object && Made->is({"size"}) && Factor.In == &In &&
           originOf(Made->Object, Code).Holder == From.Holder &&
           Vals.objectOf(Made->Object, In).Key ==
               Vals.objectOf(From.Value, In).Key;
  };
  return Vals.always(Array, [&](const Frame &In) {
    if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(bare(Count));
        InBytes && Counts.size() == 1 && Size && !Size->isArgumentType() &&
        !Size->getTypeOfArgument()->isPointerType() &&
        originOf(Size->getArgumentExpr(), Code).Holder == From.Holder)
      return Size->getTypeOfArgument()->isArrayType() ||
             fixedLengthOf(Size->getTypeOfArgument());
    const auto Factors = factorsOf({.Value = Count,
                                    .Counts = llvm::to_vector<2>(Counts),
                                    .CountsBytes = InBytes},
                                   Element, In);
    if (!Factors)
      return false;
    if (Factors->size() == 1 && IsOwnSize(Factors->front(), In))
      return true;
    Polynomial Product = 1;
    for (const Framed &Each : *Factors)
      Product = Product * count(Each.E, *Each.In);
    const std::optional<LengthList> Sizes = of(Array, In);
    return Sizes && llvm::all_of(*Sizes, [&](const Length &Each) {
             return Vals.same(Each.total(), Product);
           });
  });
}

} // namespace tma::arrays
