// The two sizes of an array of rows, wherever they are written.
#include "rules/analysis/arrays/transpose/Nested.h"

#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace tma::arrays {

const Expr *NestedTransposer::countOf(const Source &Allocation,
                                      QualType Element) {
  if (!Allocation.CountsBytes)
    return Allocation.Counts.front();
  const auto Factors = OfFixed.factorsOf(
      Allocation, Element, Vals.anyCallOf(Code.functionOf(Allocation.Value)));
  return Factors && Factors->size() == 1 &&
                 Code.encloses(Allocation.Value, Factors->front().E)
             ? Factors->front().E
             : nullptr;
}

NestedTransposer::RowLoop NestedTransposer::rowLoopOf(const Use &OfRow) {
  RowLoop Found{Code.loopAround(OfRow.By), OfRow.By};
  if (!Found.Loop)
    return {};
  while (isa<FullExpr>(Code.parentOf(Found.Statement)))
    Found.Statement = Code.parentOf(Found.Statement);
  const Stmt *Body = analysis::bodyOf(Found.Loop);
  const Expr *Row = originOf(OfRow.Whole, Code).Value;
  const std::optional<Subscript> Picked = Subscript::of(Row);
  const std::optional<Count> Counted =
      Picked ? Count::behind(Picked->Index, Vals) : std::nullopt;
  bool Jumps = false;
  Code.forEach(Body, [&](const Stmt *S) {
    Jumps |=
        isa<BreakStmt, ContinueStmt>(S) && Code.loopAround(S) == Found.Loop;
  });
  if ((Found.Statement != Body && Code.parentOf(Found.Statement) != Body) ||
      Jumps ||
      (Counted ? cast<Stmt>(Counted->Loop) : rangeLoopOf(Row, Code)) !=
          Found.Loop)
    return {};
  Found.Limit = Counted ? Counted->Limit : nullptr;
  if (OfRow.Kind != Use::Refill)
    return Found;
  const Source Given = refillOf(OfRow, Code).front();
  if (Given.Kind == Source::Allocation)
    Found.Length = countOf(Given, elementTypeOf(Row->getType()));
  // All rows must be alike.
  const Frame &In = Vals.anyCallOf(Code.functionOf(Row));
  const auto Varies = [&](const Expr *E) {
    return Vals.variesIn(Vals.of(E, In), Found.Loop, In) || !isPure(E, Code);
  };
  return Found.Length && !Varies(Found.Length) &&
                 (!Given.Fill || Given.Fill->IgnoreImplicit()->isEvaluatable(
                                     Code.contextOf(Row)))
             ? Found
             : RowLoop{};
}

NestedTransposer::RowLoop NestedTransposer::rowLoopAfter(const Source &Outer) {
  const Entity *Holder = Outer.Receiver ? Code.named(Outer.Receiver)
                         : Outer.Giver  ? Code.initializedBy(Outer.Giver)
                                        : nullptr;
  const FunctionDecl *Function = Code.functionOf(Outer.Value);
  if (!Holder || !Function)
    return {};
  const Stmt *Own = statementAround(Outer.Value, Code);
  for (const Stmt *Later :
       Own ? Code.childrenOf(Code.parentOf(Own))
                 .drop_until([&](const Stmt *S) { return S == Own; })
                 .drop_front()
           : Code.childrenOf(Function->getBody()))
    for (const Expr *Mention : Holder->Mentions) {
      const Use Each =
          Code.encloses(Later, Mention) ? useOf(Mention, Code) : Use{};
      const Expr *Row =
          Each.Kind == Use::Element ? cast<Expr>(Each.By) : nullptr;
      if (Each.Kind == Use::RangeFor)
        for (const Expr *Name :
             Code.entity(cast<CXXForRangeStmt>(Each.By)->getLoopVariable())
                 .Mentions)
          Row = Row ? Row : Name;
      if (const Use OfRow = Row ? useOf(Row, Code) : Use{};
          OfRow.Kind == Use::Refill && rowLoopOf(OfRow).Loop == Later)
        return rowLoopOf(OfRow);
    }
  return {};
}

Framed NestedTransposer::rowLengthOf(const Source &Outer, const Frame &In) {
  if (Outer.Fill) {
    const Source Row = originOf(Outer.Fill, Code);
    return {Row.Kind == Source::Allocation && !Row.CountsBytes &&
                    Row.Value->getType()->isRecordType()
                ? Row.Counts.front()
                : nullptr,
            &In};
  }
  return {rowLoopAfter(Outer).Length, &In};
}

std::optional<NestedTransposer::Sizes>
NestedTransposer::sizesOf(const Expr *Array, const Frame &In) {
  const std::optional<LengthList> Known =
      (HasFixedRows ? OfFixed : OfAllocated).of(Array, In);
  if (!Known || !llvm::all_of(*Known, [&](const Length &Each) {
        return Vals.same(Each.total(), Known->front().total()) &&
               (HasFixedRows ||
                Vals.same(Each.Factors[0], Known->front().Factors[0]));
      }))
    return std::nullopt;
  if (!HasFixedRows)
    return Sizes{Known->front().Factors[0], Known->front().Factors[1]};
  const Entity &Holder = *originOf(Array, Code).Holder;
  for (const ValueDecl *D : Holder.Declarations)
    if (const auto Written = dimensionsOf(*D);
        Written.size() > 1 && Written[1] &&
        (!isa<ParmVarDecl>(D) || Code.functionOf(Written[1])))
      return Sizes{
          Known->front().total(),
          Vals.of(Written[1], Vals.frameOf(Code.functionOf(Written[1]), In))};
  const auto Columns = fixedLengthOf(elementTypeOf(heldType(Holder)));
  return Columns ? std::optional(Sizes{Known->front().total(), *Columns})
                 : std::nullopt;
}

bool NestedTransposer::always(
    const Expr *Array, const Stmt *At,
    llvm::function_ref<bool(const Sizes &, const Frame &)> Claim) {
  Arrays.relyOn(At);
  return !Code.isPattern(At) &&
         Vals.always(Code.functionOf(At) ? At : Array, [&](const Frame &In) {
           const std::optional<Sizes> Known = sizesOf(Array, In);
           return Known && Claim(*Known, In);
         });
}

bool NestedTransposer::isSquare(const Expr *Array) {
  // Two constants that happen to be equal are still two.
  return always(Array, Array, [&](const Sizes &Known, const Frame &) {
    const auto IsNamed = [](const Polynomial &Size) {
      return Size.anySymbol(
          [](const Symbol &S) { return S.Kind == Symbol::Constant; });
    };
    return analysis::unwrapped(Known.Rows) ==
               analysis::unwrapped(Known.Columns) ||
           (Vals.same(Known.Rows, Known.Columns) &&
            !(HasFixedRows && IsNamed(Known.Rows) && IsNamed(Known.Columns)));
  });
}

bool NestedTransposer::hasElements(const Expr *Array, const Stmt *At) {
  return HasFixedRows ||
         always(Array, At, [&](const Sizes &Known, const Frame &In) {
           return Vals.proves({Vals.resolved(Known.Columns) - 1}, At, In);
         });
}

std::optional<Spelling> NestedTransposer::nameOf(Side Which, const Expr *Array,
                                                 const Stmt *At) {
  Spellings Names;
  const bool IsKnown =
      always(Array, At, [&](const Sizes &Known, const Frame &In) {
        Spellings Trial = Names;
        const Frame &Here = Code.functionOf(At) ? In : Vals.anyCallOf(nullptr);
        if (!Trial.keep(Arrays.Names.spell(
                Which == Side::Rows ? Known.Rows : Known.Columns,
                {At,
                 Here,
                 {},
                 {Code.functionOf(At) == Code.functionOf(Array)
                      ? Array
                      : cast<Expr>(At)},
                 dyn_cast<Expr>(At)})))
          return false;
        Names = std::move(Trial);
        return true;
      });
  if (!IsKnown || !Names.best())
    return std::nullopt;
  Arrays.keep(Names.best()->Text);
  return *Names.best();
}

bool NestedTransposer::turn(const Expr *Size, Side Old, const Expr *Array) {
  if (Code.functionOf(Size) &&
      !always(Array, Size, [&](const Sizes &Known, const Frame &In) {
        return Vals.same(Vals.of(Size, In),
                         Old == Side::Rows ? Known.Rows : Known.Columns);
      }))
    return Text.block(Size, "this is not known to be the size of the matrix");
  const std::optional<Spelling> Other =
      nameOf(Old == Side::Rows ? Side::Columns : Side::Rows, Array, Size);
  if (!Other)
    return Text.block(Size, "the other size of the matrix has no name here");
  // A cast is there for the product that it is in.
  const Expr *Own = Size->IgnoreImplicit();
  if (const auto *Cast = dyn_cast<ExplicitCastExpr>(Own))
    Own = Cast->getSubExprAsWritten();
  Arrays.drop(Own);
  return Text.replace(Own, isTight(Own) ? Other->operand() : Other->Text) ||
         Text.blockInMacro(Size);
}

std::optional<std::string> NestedTransposer::rowCount(const Expr *Array,
                                                      const Stmt *At) {
  const std::optional<std::string> Name = Text.operand(Array);
  const QualType Type = Array->getType();
  const bool HasSize =
      Type->isDependentType() ||
      (Type->isRecordType() && elementTypeOf(Type)->isRecordType());
  if (Name && HasSize && isSquare(Array))
    return *Name + ".size()";
  if (!(HasSize && hasElements(Array, At)))
    if (const std::optional<Spelling> Rows = nameOf(Side::Rows, Array, At))
      return castOf("std::size_t", "(" + Rows->Text + ")", At, Code);
  if (!Name || !HasSize)
    return std::nullopt;
  if (hasElements(Array, At))
    return *Name + "[0].size()";
  if (!Code.isPattern(At))
    Arrays.assume("not-empty", At, "a matrix that has rows must have columns");
  return "(" + *Name + ".empty() ? 0 : " + *Name + "[0].size())";
}

bool NestedTransposer::rewriteRowLoop(const RowLoop &Each, const Expr *Array) {
  const Stmt *Body = analysis::bodyOf(Each.Loop);
  const bool IsSquare = isSquare(Array);
  if (!Each.Limit) {
    if (Body != Each.Statement && Code.childrenOf(Body).size() != 1)
      return Arrays.refuse({.By = Each.Statement});
    Allocating.insert(Each.Loop);
    return IsSquare || turn(Each.Length, Side::Columns, Array);
  }
  if (!always(Array, Each.Limit, [&](const Sizes &Known, const Frame &In) {
        return Vals.same(Vals.of(Each.Limit, In), Known.Rows);
      }))
    return Text.block(Each.Loop, "this loop is not known to take every row");
  // The loop may do other things for each row, and then these get their own.
  const Entity *Holder = originOf(Array, Code).Holder;
  bool UsesElements = false;
  bool IsShared = false;
  for (const Stmt *Other : Body == Each.Statement
                               ? llvm::ArrayRef<const Stmt *>()
                               : Code.childrenOf(Body)) {
    bool OnlyTests = isa<IfStmt>(Other);
    Code.forEach(Other, [&](const Stmt *S) {
      const std::optional<Subscript> Row = Subscript::of(S);
      const bool IsTest = Row && originOf(Row->Base, Code).Holder == Holder &&
                          useOf(cast<Expr>(S), Code).Kind == Use::Test;
      UsesElements |= Other != Each.Statement && !IsTest &&
                      (Row || Call::of(S)) && !isa<IfStmt>(Other) &&
                      (Code.definitionOf(cast<Expr>(S)) ||
                       (Row && Subscript::of(bare(Row->Base))));
      OnlyTests &= !Row || IsTest;
    });
    IsShared |= Other != Each.Statement && !OnlyTests;
  }
  if (!IsShared || (IsSquare && !UsesElements)) {
    Allocating.insert(IsShared ? Each.Statement : Each.Loop);
    return IsSquare ||
           (turn(Each.Limit, Side::Rows, Array) &&
            (!Each.Length || turn(Each.Length, Side::Columns, Array)));
  }
  const auto &For = *cast<ForStmt>(Each.Loop);
  const auto Statement = Text.statement(Each.Statement);
  const auto Limit = Text.regionOf(Each.Limit);
  const auto Header = styleAround(&For, Code).header(&For);
  const auto Columns = nameOf(Side::Columns, Array, Each.Limit);
  if (!Statement || !Limit || !Header || !Columns ||
      (!Each.Length && UsesElements) ||
      !isa<CompoundStmt>(Code.parentOf(&For)) ||
      (Each.Length && !IsSquare && !turn(Each.Length, Side::Columns, Array)))
    return Arrays.refuse({.By = Each.Statement});
  Allocating.insert(Each.Statement);
  return Text.insertBefore(
             &For,
             Limit->with({Header->Begin, Limit->Where.Begin}).text().str() +
                 Columns->Text +
                 Limit->with({Limit->Where.End, Header->End}).text().str() +
                 "\n" +
                 styleAround(&For, Code).indented(Text.quote(*Statement))) &&
         Text.remove(Each.Statement);
}

bool NestedTransposer::rewriteAllocation(const Source &From,
                                         const Entity &Holder) {
  checkResize(From, Holder, Arrays);
  const Expr *Rows = countOf(From, elementTypeOf(heldType(Holder)));
  const Expr *Array = From.Receiver;
  for (const Expr *Mention : Holder.Mentions)
    if (!Array && Code.functionOf(Mention) == Code.functionOf(From.Value))
      Array = Mention;
  const Frame &In = Vals.anyCallOf(Code.functionOf(From.Value));
  const Expr *Columns = HasFixedRows ? nullptr : rowLengthOf(From, In).E;
  if (From.Fill && Rows && Columns)
    return (isPure(Rows, Code) && isPure(Columns, Code) &&
            Text.exchange(Rows, Columns)) ||
           Text.blockInMacro(From.Value);
  if (!Array || From.Fill || (!HasFixedRows && !Columns))
    return Text.block(From.Value, "the rows of this matrix are not known to "
                                  "have one length");
  Allocating.insert(From.Value);
  if (!HasFixedRows && !rewriteRowLoop(rowLoopAfter(From), Array))
    return false;
  if (isSquare(Array))
    return true;
  if (!Rows)
    return Text.block(From.Value,
                      "this is not known to be the size of the matrix");
  // The types that are written here must turn as those of the holders do.
  bool Turned = turn(Rows, Side::Rows, Array);
  Code.forEach(From.Giver, [&](const Stmt *S) {
    const TypeSourceInfo *Type = nullptr;
    if (const auto *Cast = dyn_cast<ExplicitCastExpr>(S))
      Type = Cast->getTypeInfoAsWritten();
    else if (const auto *New = dyn_cast<CXXNewExpr>(S))
      Type = New->getAllocatedTypeSourceInfo();
    else if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(S))
      Type = Size->isArgumentType() ? Size->getArgumentTypeInfo() : nullptr;
    for (const Expr *Size :
         dimensionsOf(Type ? Type->getTypeLoc() : TypeLoc())) {
      const ASTContext &AST = Code.contextOf(S);
      if (!HasFixedRows || !Size ||
          !analysis::isWithin(Size->getBeginLoc(), S, AST.getSourceManager()))
        continue;
      const auto Old = regionOf(Size->getSourceRange(), AST);
      const auto New = nameOf(Side::Rows, Array, From.Value);
      Turned = Turned && ((Old && New) || Text.blockInMacro(S));
      if (Turned)
        Text.replace(*Old, New->Text);
    }
  });
  return Turned;
}

bool NestedTransposer::rewriteTypes(const Entity &Holder) {
  const std::vector<const Expr *> Mentions = mentionsOf(Holder, Code);
  if (heldType(Holder)->isDependentType() ||
      (!Mentions.empty() && llvm::all_of(Mentions, [&](const Expr *Each) {
        return isSquare(Each);
      })))
    return true;
  for (const ValueDecl *D : Holder.Declarations) {
    const auto Written = dimensionsOf(*D);
    const QualType Type =
        isa<FunctionDecl>(D) ? heldType(Holder) : D->getType();
    if (Written.size() < 2 &&
        (Type->getContainedAutoType() || D->isTemplated() ||
         Type.getNonReferenceType()->getAs<SubstTemplateTypeParmType>()))
      continue;
    if (Written.size() < 2 || !Written[1])
      return Text.block(*D, "the sizes of '" + Holder.name() +
                                "' are not written in its type");
    // All that is declared with these sizes changes with them.
    for (const Entity *Other : Code.sizedBy(Written[1]))
      Arrays.join(*Other);
    const bool IsRight =
        !Written[0] || !isa<ParmVarDecl>(D) || !Code.functionOf(Written[0]) ||
        Mentions.empty() ||
        always(Mentions.front(), Mentions.front(),
               [&](const Sizes &Known, const Frame &In) {
                 return Vals.same(Vals.of(Written[0], In), Known.Rows);
               });
    const ASTContext &AST = D->getASTContext();
    const auto First =
        Written[0] ? regionOf(Written[0]->getSourceRange(), AST) : std::nullopt;
    const auto Second = regionOf(Written[1]->getSourceRange(), AST);
    if (IsRight && First && Second) {
      Text.exchange(*First, *Second);
      continue;
    }
    const std::optional<Spelling> Rows =
        Written[0] || Mentions.empty() || !Second
            ? std::nullopt
            : nameOf(Side::Rows, Mentions.front(), Written[1]);
    if (!Rows)
      return Text.block(*D, "the number of rows of '" + Holder.name() +
                                "' has no name where its type is written");
    Text.replace(*Second, Rows->Text);
  }
  return true;
}

} // namespace tma::arrays
