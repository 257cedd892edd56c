#include "rules/analysis/arrays/transpose/Nested.h"

#include "rules/analysis/arrays/transpose/Sweeps.h"
#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace tma::arrays {
namespace {

bool isFixed(QualType Row) { return Row->isArrayType() || fixedLengthOf(Row); }

bool isUnevaluated(const Stmt *S, const Program &Code) {
  while (S && !isa<UnaryExprOrTypeTraitExpr>(S))
    S = Code.parentOf(S);
  return S != nullptr;
}

const Stmt *onlyStatementIn(const Stmt *Body) {
  const auto *Block = dyn_cast<CompoundStmt>(Body);
  return Block && Block->size() == 1 ? Block->body_front() : Body;
}

std::optional<Region> headerOf(const Stmt *Loop, const Program &Code,
                               const Patch &Text) {
  const std::optional<Region> Whole = Text.regionOf(Loop);
  const auto Header = styleAround(Loop, Code).header(Loop);
  return Whole && Header && !Loop->getBeginLoc().isMacroID()
             ? std::optional(Whole->with(*Header))
             : std::nullopt;
}

} // namespace

NestedTransposer::NestedTransposer(Family &Arrays, Transposed &Done)
    : Arrays(Arrays), Done(Done), Code(Arrays.Code), Vals(Arrays.Vals),
      Text(Arrays.Text), OfFixed(Vals),
      OfAllocated(Vals, [this](const Source &Outer, const Frame &In) {
        return rowLengthOf(Outer, In);
      }) {}

bool NestedTransposer::run() {
  const QualType RowType = elementTypeOf(heldType(*Arrays.Holders.front()));
  HasFixedRows = !RowType.isNull() && isFixed(RowType);
  if (!Arrays.grow([&](const Entity &Holder) { return examine(Holder); }))
    return false;
  return llvm::all_of(Pending, [&](const Use &Each) {
    return llvm::any_of(
               Allocating,
               [&](const Stmt *S) { return Code.encloses(S, Each.By); }) ||
           Text.block(Each.By, "this treats a row as a whole, and there will "
                               "be no rows");
  });
}

bool NestedTransposer::examine(const Entity &Holder) {
  const QualType Type = heldType(Holder);
  const QualType RowType = elementTypeOf(Type);
  if (!Type->isDependentType() &&
      (RowType.isNull() || elementTypeOf(RowType).isNull() ||
       isFixed(RowType) != HasFixedRows ||
       analysis::containerName(RowType) == "span"))
    return Text.block(Holder.decl(),
                      "'" + Holder.name() +
                          "' sees the elements as something else");
  if (HasFixedRows && !rewriteTypes(Holder))
    return false;
  for (const Source &From : sourcesOf(Holder, Code)) {
    if (From.Kind == Source::Held && !rewriteFactory(From))
      Arrays.join(*From.Holder);
    if (From.Kind == Source::Allocation && !rewriteAllocation(From, Holder))
      return false;
    if (From.Kind == Source::Offset || From.Kind == Source::Other)
      return Arrays.refuse(From, Holder);
  }
  return llvm::all_of(mentionsOf(Holder, Code), [&](const Expr *Mention) {
    return examine(useOf(Mention, Code));
  });
}

bool NestedTransposer::examine(const Use &Each) {
  const Expr *Array = originOf(Each.Whole, Code).Value;
  const std::optional<Call> Made = Call::of(Each.By);
  switch (Each.Kind) {
  case Use::Refill:
  case Use::Release:
  case Use::Size:
  case Use::Named:
    return true;
  case Use::Test:
    if (Made && Made->Name == "empty" && !isSquare(Array) &&
        !hasElements(Array, Each.By))
      Arrays.assume("not-empty", Each.By,
                    "the matrix must have both rows and columns, or neither");
    return true;
  case Use::Flow:
    if (!rewriteRelease(Each))
      Arrays.join(*Each.Target);
    return true;
  case Use::Length: {
    if (isSquare(Array))
      return true;
    const std::optional<std::string> Rows = rowCount(Array, Each.By);
    return (Rows && Text.replace(Each.By, *Rows)) || Text.blockInMacro(Each.By);
  }
  case Use::Element:
    return examineRow(useOf(cast<Expr>(Each.By), Code),
                      {Array, Subscript::of(Each.By)->Index});
  case Use::RangeFor:
    return examineRows(Each);
  default:
    break;
  }
  // Only a size that the types give is right for both layouts.
  const bool TakesAll =
      Made && HasFixedRows && Made->is({"memset", "memcpy"}) &&
      OfFixed.isWhole(Made->Arguments[2], Made->Arguments[0], true) &&
      isa<UnaryExprOrTypeTraitExpr>(bare(Made->Arguments[2]));
  if (!TakesAll && !(Made && Made->is({"==", "!="})))
    return Arrays.refuse(Each);
  if (Made->Name == "memset")
    return true;
  const Source To = originOf(Made->Arguments[0], Code);
  const Source From = originOf(Made->Arguments[1], Code);
  const auto RowsOf = [](const Source &S) {
    return elementTypeOf(heldType(*S.Holder))
        .getCanonicalType()
        .getUnqualifiedType();
  };
  if (!To.Holder || !From.Holder ||
      elementTypeOf(heldType(*From.Holder)).isNull() ||
      elementTypeOf(heldType(*To.Holder)).isNull() ||
      fixedLengthOf(RowsOf(To)) != fixedLengthOf(RowsOf(From)))
    return Arrays.refuse(Each);
  Arrays.join(*To.Holder);
  Arrays.join(*From.Holder);
  return true;
}

bool NestedTransposer::examineRow(const Use &Each, const Row &Own) {
  if (isUnevaluated(Each.Whole, Code)) {
    if (Each.Kind == Use::Size && HasFixedRows && !isSquare(Own.Array))
      Pending.push_back(Each);
    return true;
  }
  if (!Own.Index && !Own.Name)
    return Arrays.refuse(Each);
  switch (Each.Kind) {
  case Use::Element:
    return rewriteElement(Each, Own);
  case Use::Length: {
    if (!Own.Name && isSquare(Own.Array))
      return true;
    const std::optional<std::string> Array = Text.operand(Own.Array);
    if (!Array || (Own.Index && !isPure(Own.Index, Code)) ||
        !staysTheSame({Own.Array, nullptr, Own.Name}, Each.By) ||
        !Text.replace(Each.By, *Array + ".size()"))
      return Arrays.refuse(Each);
    if (Own.Index)
      Arrays.drop(Own.Index);
    return true;
  }
  case Use::RangeFor:
    return rewriteRowLoop(Each, Own);
  case Use::Flow:
    return isa<FunctionDecl>(Each.Target->decl()) ? examineAccessor(Each, Own)
                                                  : examineAlias(Each, Own);
  case Use::Release:
    if (const RowLoop Loop = rowLoopOf(Each); Loop.Limit && !Own.Name)
      return rewriteRowLoop(Loop, Own.Array);
    [[fallthrough]];
  default:
    Pending.push_back(Each);
    return true;
  }
}

bool NestedTransposer::exchange(const Expr *First, const Expr *Second,
                                const Stmt *Element) {
  const auto IsPlain = [&](const Expr *E, const Expr *Other) {
    const VarDecl *Var = analysis::variableOf(E);
    return Var && Var->hasLocalStorage() &&
           analysis::countUses(Var, Other) == 0;
  };
  if (!(isPure(First, Code) && isPure(Second, Code)) &&
      !IsPlain(First, Second) && !IsPlain(Second, First))
    return Text.block(Element, "the two indices have effects, whose order "
                               "would change");
  for (const Level In : Text.levelsOf(cast<Expr>(Element)->IgnoreImplicit())) {
    // A macro may also serve arrays that stay as they are.
    const bool IsOwn =
        llvm::all_of(Text.copiesOf(Element, In), [&](auto *Copy) {
          const std::optional<Subscript> Inner = Subscript::of(Copy);
          const auto Outer =
              Inner ? Subscript::of(bare(Inner->Base)) : std::nullopt;
          return In.isInvalid() || (Outer && Arrays.has(Outer->Base));
        });
    const auto Within = [&](const Expr *E) {
      return Text.regionOf(E, In) ? E : bare(E);
    };
    if (IsOwn && Text.exchange(Within(First), Within(Second), In))
      return true;
  }
  return Text.blockInMacro(Element);
}

void NestedTransposer::checkColumn(const Expr *Array, const Expr *RowIndex,
                                   const Expr *Column) {
  const auto Within = [&](bool OfRow) {
    return always(Array, Column, [&](const Sizes &Known, const Frame &In) {
      const Polynomial Index = Vals.of(Column, In);
      const Polynomial Slack = OfRow ? 0 : Known.Rows * Known.Columns;
      return Vals.proves({Index + Slack, Known.Columns + Slack - 1 - Index},
                         Column, In);
    });
  };
  // The language forbids it, but with the rows side by side it works.
  if (HasFixedRows && !Code.isPattern(Column) && !Within(true) &&
      (Within(false) ||
       (RowIndex && RowIndex->isEvaluatable(Code.contextOf(Column)))))
    Arrays.assume("indices-in-range", Column,
                  "no column may be negative or past the end of its row");
}

bool NestedTransposer::staysTheSame(const Row &Own, const Stmt *At) {
  if (!Own.Name)
    return true;
  bool Stays =
      isPure(Own.Array, Code) && (!Own.Index || isPure(Own.Index, Code));
  const std::vector<const VarDecl *> Visible = variablesAt(At, Code);
  const Stmt *Scope = statementAround(Own.Array, Code);
  for (const Expr *Part : {Own.Array, Own.Index})
    Code.forEach(Part, [&](const Stmt *S) {
      const Entity *Named = Code.named(cast<Expr>(S));
      if (!Named)
        return;
      const auto Homonym = llvm::find_if(Visible, [&](const VarDecl *V) {
        return V->getName() == Named->name();
      });
      const Changes &Known = Vals.changesTo(*Named);
      const bool IsMatrix = Arrays.Holders.contains(Named);
      const bool IsObject =
          Named->decl().getType().getNonReferenceType()->isRecordType();
      // What follows the name of the row in its block, or the loop's body.
      for (const Stmt *Later : Own.Index ? Code.childrenOf(Code.parentOf(Scope))
                                               .drop_until([&](const Stmt *P) {
                                                 return P == Scope;
                                               })
                                         : llvm::ArrayRef(Scope))
        Stays &= IsMatrix
                     ? llvm::none_of(sourcesOf(*Named, Code),
                                     [&](const Source &From) {
                                       return Code.encloses(Later, From.Giver);
                                     })
                     : IsObject || (!Known.isUnpredictable() &&
                                    !Known.Dirty.has(Later));
      Stays &= (Homonym == Visible.end() || &Code.entity(*Homonym) == Named) &&
               (Part != Own.Index || !Subscript::of(Code.parentOf(S)));
    });
  Code.forEach(Own.Index, [&](const Stmt *S) {
    Stays &= !Subscript::of(S) && !Call::of(S);
  });
  return Stays && Code.functionOf(At) == Code.functionOf(Own.Array);
}

std::optional<std::string> NestedTransposer::indexOf(const Row &Own) {
  return Own.Index ? Text.quote(Own.Index) : Own.Name->getNameAsString();
}

bool NestedTransposer::rewriteElement(const Use &Each, const Row &Own) {
  const auto *Element = cast<Expr>(Each.By);
  const Subscript Inner = *Subscript::of(Element);
  const std::optional<Subscript> Outer = Subscript::of(bare(Inner.Base));
  if (const Stmt *Escape = escapeOf(Element, Code))
    return Text.block(Escape, "this may reach the elements beside the one "
                              "whose address it is given");
  if (!Inner.Index || Inner.IsChecked != (Outer && Outer->IsChecked))
    return Arrays.refuse(Each);
  checkColumn(Own.Array, Own.Index, Inner.Index);
  Done.InRange.insert(Element);
  if (!Own.Name)
    return exchange(Own.Index, Inner.Index, Element);
  const auto Array = Text.operand(Own.Array);
  const auto Column = Text.quote(Inner.Index);
  const auto Index = indexOf(Own);
  return (Array && Column && Index && staysTheSame(Own, Element) &&
          Text.replace(Element,
                       *Array + "[" + *Column + "][" + *Index + "]")) ||
         Arrays.refuse(Each);
}

bool NestedTransposer::rewriteRowLoop(const Use &Each, const Row &Own) {
  const auto &Loop = *cast<CXXForRangeStmt>(Each.By);
  const VarDecl &Var = *Loop.getLoopVariable();
  const auto Header = headerOf(&Loop, Code, Text);
  const auto Declared =
      regionOf({Var.getBeginLoc(), Var.getLocation()}, Code.contextOf(&Loop));
  const auto Array = Text.operand(Own.Array);
  const auto Index = indexOf(Own);
  const bool IsIndexFixed =
      !Own.Index || isa<IntegerLiteral>(bare(Own.Index)) ||
      (analysis::variableOf(Own.Index) &&
       !Vals.changesTo(*Code.named(bare(Own.Index))).Dirty.has(&Loop));
  if (!Header || !Declared || !Array || !Index || Loop.getInit() ||
      isa<DecompositionDecl>(Var) || !IsIndexFixed ||
      Own.Array->getType()->isPointerType() || !isPure(Own.Array, Code) ||
      !staysTheSame(Own, &Loop))
    return Arrays.refuse(Each);
  const std::string Column = Arrays.freshName("column");
  Text.replace(*Header, "for (auto &&" + Column + " : " + *Array + ")");
  return Text.prepend(&Loop, Declared->text().str() + " = " + Column + "[" +
                                 *Index + "];") ||
         Text.blockInMacro(&Loop);
}

bool NestedTransposer::examineRows(const Use &Each) {
  const auto &Loop = *cast<CXXForRangeStmt>(Each.By);
  const VarDecl &Var = *Loop.getLoopVariable();
  const std::vector<const Expr *> Mentions =
      mentionsOf(Code.entity(&Var), Code);
  const Row Own{originOf(Each.Whole, Code).Value, nullptr, &Var};
  const Stmt *Only = onlyStatementIn(Loop.getBody());
  if (Mentions.size() == 1) {
    const Use OfRow = useOf(Mentions.front(), Code);
    if (OfRow.Kind == Use::Refill) {
      Pending.push_back(OfRow);
      return true;
    }
    if (OfRow.Kind == Use::RangeFor && OfRow.By == Only &&
        sweepOf(OfRow, Arrays.All)->IsBlind) {
      Done.Unaffected.insert(Only);
      return true;
    }
  }
  if (const std::optional<Call> Fills =
          Call::of(isa<Expr>(Only) ? bare(cast<Expr>(Only)) : nullptr);
      Fills && Fills->is({"fill"}) && !Mentions.empty() &&
      Fills->Arguments.back()->IgnoreImplicit()->isEvaluatable(
          Code.contextOf(Only)) &&
      sweepOf(useOf(Mentions.front(), Code), Arrays.All))
    return true;

  const auto Header = headerOf(&Loop, Code, Text);
  const std::optional<std::string> Rows = rowCount(Own.Array, &Loop);
  const QualType Type = Var.getType();
  if (!Header || !Rows || Loop.getInit() || isa<DecompositionDecl>(Var) ||
      !(Type->isReferenceType() || Type->isPointerType()) ||
      !isPure(Own.Array, Code))
    return Arrays.refuse(Each);
  const std::string Name = Var.getNameAsString();
  Text.replace(*Header, "for (std::size_t " + Name + " = 0; " + Name + " < " +
                            *Rows + "; ++" + Name + ")");
  return llvm::all_of(Mentions, [&](const Expr *Mention) {
    return examineRow(useOf(Mention, Code), Own);
  });
}

bool NestedTransposer::examineAlias(const Use &Each, Row Own) {
  const auto *Var = dyn_cast<VarDecl>(&Each.Target->decl());
  const auto *Declaration = dyn_cast<DeclStmt>(Each.By);
  if (Own.Name || !Var || !Declaration || !Declaration->isSingleDecl() ||
      !isa<CompoundStmt>(Code.parentOf(Declaration)) ||
      !Var->hasLocalStorage() ||
      !(Var->getType()->isReferenceType() || Var->getType()->isPointerType()) ||
      !Text.remove(Declaration)) {
    Pending.push_back(Each);
    return true;
  }
  Own.Name = Var;
  return llvm::all_of(mentionsOf(*Each.Target, Code), [&](const Expr *Mention) {
    return examineRow(useOf(Mention, Code), Own);
  });
}

bool NestedTransposer::examineAccessor(const Use &Each, const Row &Own) {
  const auto *Index = dyn_cast_or_null<ParmVarDecl>(
      Own.Index ? analysis::variableOf(Own.Index) : nullptr);
  const Entity &Function = *Each.Target;
  if (Own.Name || !Index ||
      Code.entity(Index).Mentions.size() != Function.Initializers.size() ||
      hiddenAccessTo(Function, Code) ||
      Code.childrenOf(Code.functionOf(Each.By)->getBody()).size() != 1 ||
      Subscript::of(originOf(Each.Whole, Code).Value)->IsChecked) {
    Pending.push_back(Each);
    return true;
  }
  Arrays.relyOn(Each.By);
  return llvm::all_of(mentionsOf(Function, Code), [&](const Expr *Caller) {
    const Use OfRow = useOf(Caller, Code);
    const Expr *Given =
        Call::of(Caller)->Arguments[Index->getFunctionScopeIndex()];
    const std::optional<Subscript> Element = Subscript::of(OfRow.By);
    if (OfRow.Kind != Use::Element || !Element->Index || Element->IsChecked ||
        escapeOf(cast<Expr>(OfRow.By), Code)) {
      Pending.push_back(OfRow);
      return true;
    }
    Done.InRange.insert(cast<Expr>(OfRow.By));
    return exchange(Given, Element->Index, OfRow.By);
  });
}

bool transposeNested(Family &Arrays, Transposed &Done) {
  return NestedTransposer(Arrays, Done).run();
}

} // namespace tma::arrays
