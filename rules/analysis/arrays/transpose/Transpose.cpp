#include "rules/analysis/arrays/transpose/Transpose.h"

#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::arrays {
namespace {

// A walk along the rows gets several times slower, and less so if it only
// stores. These are the parts of the column walks' time that it may take now.
constexpr double MaxReadingTime = 0.15;
constexpr double MaxStoringTime = 0.6;

bool isOnlyStored(const Visit &Each, const Program &Code) {
  const Stmt *S = Each.Shown;
  while (isa_and_nonnull<ParenExpr>(Code.parentOf(S)))
    S = Code.parentOf(S);
  const auto *Assign = dyn_cast_or_null<BinaryOperator>(Code.parentOf(S));
  if (Assign && Assign->getOpcode() == BO_Assign && Assign->getLHS() == S)
    return true;
  // A setter.
  return S != Each.Element && cast<Expr>(Each.Shown)->getType()->isVoidType() &&
         isOnlyStored({.Element = Each.Element, .Shown = Each.Element}, Code);
}

/// Whether the hot loops that go down the columns outweigh the others.
bool pays(Family &Arrays, const Transposed &Done) {
  double Down = 0;
  double Reading = 0;
  double Storing = 0;
  for (const Site *Hot : Arrays.All.hotSites()) {
    std::vector<Visit> Own = visitsOf(*Hot, Arrays.Vals);
    std::erase_if(Own, [&](const Visit &Each) {
      return !Arrays.Holders.contains(Each.Array.Holder);
    });
    if (Done.Unaffected.contains(Hot->Node))
      continue;
    const double Time = Hot->Measured.Share - Hot->Measured.LibraryShare;
    bool Reads = false;
    bool Stores = false;
    for (const Visit &Each : Own)
      if (Each.Direction == Visit::AlongRow)
        (isOnlyStored(Each, Arrays.Code) ? Stores : Reads) = true;
    Reading += Reads ? Time : 0;
    Storing += Stores && !Reads ? Time : 0;
    if (llvm::is_contained(llvm::map_range(Own, std::mem_fn(&Visit::Direction)),
                           Visit::DownColumn))
      Down += Time;
  }
  return Reading / MaxReadingTime + Storing / MaxStoringTime < Down;
}

Outcome attempt(llvm::ArrayRef<Visit> Seeds, Workspace &All) {
  Family Arrays(All);
  Entities Named;
  for (const Visit &Each : Seeds) {
    Arrays.join(*Each.Array.Holder);
    Named.insert(Each.Array.Holder);
  }
  Transposed Done;
  const bool IsPossible = Seeds.front().Row ? transposeNested(Arrays, Done)
                                            : transposeFlat(Arrays, Done);
  if (IsPossible)
    swapRowWalks(Arrays, Done);
  else
    Arrays.refuse({.By = Seeds.front().Shown});
  // Without edits there are no swaps either, so a fill cannot count against it.
  for (const Site *Hot : All.hotSites())
    if (!IsPossible &&
        llvm::all_of(visitsOf(*Hot, Arrays.Vals),
                     [&](const Visit &Each) {
                       return Each.Direction == Visit::Still ||
                              isOnlyStored(Each, All.Code);
                     }) &&
        llvm::none_of(Seeds, [&](const Visit &Each) {
          return All.Code.encloses(Hot->Node, Each.Shown);
        }))
      Done.Unaffected.insert(Hot->Node);
  if (!pays(Arrays, Done))
    return {.Blocker = Note{}};
  return Arrays.finish("store " + listOf(Named) + " column by column",
                       "every use keeps its element, and no index leaves its "
                       "row or column");
}

/// The seeds of one array stay together.
std::vector<std::vector<Visit>> seedsOf(llvm::ArrayRef<const Site *> Hot,
                                        Workspace &All) {
  llvm::MapVector<const Entity *, std::vector<Visit>> ByArray;
  for (const Site *Each : Hot)
    for (Visit &Seen : visitsOf(*Each, All.values()))
      if (Seen.Direction == Visit::DownColumn)
        ByArray[All.Code.twinsOf(*Seen.Array.Holder).front()].push_back(Seen);
  return {llvm::make_second_range(ByArray).begin(),
          llvm::make_second_range(ByArray).end()};
}

} // namespace

std::optional<Count> Count::of(const Stmt *S, Values &Vals) {
  const auto *For = dyn_cast_or_null<ForStmt>(S);
  if (!For || !For->getCond() || !For->getInc())
    return std::nullopt;
  const auto [Var, Start] = analysis::counterOf(*For);
  const auto *Test = dyn_cast<BinaryOperator>(bare(For->getCond()));
  const auto *Zero = Start ? dyn_cast<IntegerLiteral>(bare(Start)) : nullptr;
  const auto *Step = dyn_cast<UnaryOperator>(bare(For->getInc()));
  const auto *Adds = dyn_cast<CompoundAssignOperator>(bare(For->getInc()));
  const auto *One =
      Adds ? dyn_cast<IntegerLiteral>(bare(Adds->getRHS())) : nullptr;
  if (!Var || !Zero || !Zero->getValue().isZero() || !Test ||
      !llvm::is_contained({BO_LT, BO_NE}, Test->getOpcode()) ||
      analysis::variableOf(Test->getLHS()) != Var ||
      !((Step && Step->isIncrementOp()) ||
        (One && One->getValue().isOne() &&
         Adds->getOpcode() == BO_AddAssign)) ||
      analysis::variableOf(analysis::assignmentTarget(bare(For->getInc()))) !=
          Var)
    return std::nullopt;
  const Changes &Known = Vals.changesTo(Vals.Code.entity(Var));
  if (Known.isUnpredictable() || Known.Dirty.has(For->getBody()) ||
      hasLabel(For, Vals.Code) || !isPure(Test, Vals.Code))
    return std::nullopt;
  return Count{For, Var, Test->getRHS()};
}

std::optional<Count> Count::behind(const Expr *Index, Values &Vals) {
  const VarDecl *Var =
      Index ? analysis::variableOf(Index->IgnoreParenCasts()) : nullptr;
  for (const Stmt *Loop = Var ? Vals.Code.loopAround(Index) : nullptr; Loop;
       Loop = Vals.Code.loopAround(Loop))
    if (const std::optional<Count> Found = of(Loop, Vals);
        Found && Found->Counter == Var)
      return Found;
  return std::nullopt;
}

bool isBrokenOutOf(const Stmt *Loop, const Program &Code) {
  bool Found = false;
  Code.forEach(Loop, [&](const Stmt *S) {
    if (!isa<BreakStmt>(S))
      return;
    while (!analysis::bodyOf(S) && !isa<SwitchStmt>(S))
      S = Code.parentOf(S);
    Found |= S == Loop;
  });
  return Found;
}

void checkResize(const Source &Resize, const Entity &Holder, Family &Arrays) {
  const Program &Code = Arrays.Code;
  if (!Resize.Keeps)
    return;
  const Stmt *Own = statementAround(Resize.Giver, Code);
  const auto IsCleared = [&](const Expr *Mention) {
    const Use Each = useOf(Mention, Code);
    const llvm::ArrayRef<const Stmt *> Block =
        Code.childrenOf(Code.parentOf(Own));
    return Each.Kind == Use::Release && Own && Own != Block.front() &&
           statementAround(Mention, Code) == *(llvm::find(Block, Own) - 1) &&
           isa<Expr>(statementAround(Mention, Code));
  };
  const std::vector<Source> All = sourcesOf(Holder, Code);
  const auto *Member = dyn_cast<MemberExpr>(Resize.Receiver);
  const FunctionDecl *Function = Code.functionOf(Resize.Giver);
  const bool Constructs = isa_and_nonnull<CXXConstructorDecl>(Function) &&
                          Member && isa<CXXThisExpr>(bare(Member->getBase()));
  const bool IsFirst = llvm::all_of(All, [&](const Source &Other) {
    const FunctionDecl *Where = Code.functionOf(Other.Giver);
    return Other.Kind == Source::Nothing ||
           textKeyOf(Other.Giver->getBeginLoc(), Code.contextOf(Other.Giver)) ==
               textKeyOf(Resize.Giver->getBeginLoc(),
                         Code.contextOf(Resize.Giver)) ||
           (Constructs && Where && Where != Function);
  });
  const bool IsFresh =
      (Constructs || (isAutomatic(Holder) && !isa<ParmVarDecl>(Holder.decl()) &&
                      !Holder.decl().getType()->isReferenceType())) &&
      !Code.loopAround(Resize.Giver);
  if (llvm::any_of(Holder.Mentions, IsCleared) || (IsFirst && IsFresh))
    return;
  // An array that only ever has one shape is empty or stays as it is.
  Lengths Sizes(Arrays.Vals);
  const bool HasOneShape =
      Arrays.Vals.always(Resize.Giver, [&](const Frame &In) {
        const std::optional<LengthList> Known = Sizes.of(Resize.Receiver, In);
        return Known && Known->size() == 1 &&
               llvm::all_of(Known->front().Factors,
                            [&](const Polynomial &Each) {
                              return Arrays.Vals.isFixed(Each);
                            });
      });
  if (!HasOneShape)
    Arrays.assume("resize-discards", Resize.Giver,
                  "nothing may rely on the elements that resize() keeps");
}

Outcome transpose(llvm::ArrayRef<const Site *> Hot, Workspace &All) {
  const std::vector<std::vector<Visit>> Seeds = seedsOf(Hot, All);
  Outcome Best{.Blocker = Note{}};
  const auto Together = [&](llvm::ArrayRef<std::vector<Visit>> Some) {
    std::vector<Visit> Joint;
    for (const std::vector<Visit> &Each : Some)
      if (Each.front().Row.has_value() == Some.front().front().Row.has_value())
        llvm::append_range(Joint, Each);
    return attempt(Joint, All);
  };
  if (Seeds.size() > 1)
    if (Outcome Whole = Together(Seeds); !Whole.Blocker)
      return Whole;
  std::vector<std::vector<Visit>> Taken;
  for (const std::vector<Visit> &Each : Seeds) {
    Taken.push_back(Each);
    Outcome Tried = Together(Taken);
    if (Tried.Blocker)
      Taken.pop_back();
    if (!Tried.Blocker || (Best.Blocker && Best.Blocker->Message.empty()))
      Best = std::move(Tried);
  }
  return Best;
}

} // namespace tma::arrays
