#include "rules/analysis/arrays/merge/Bundles.h"

#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::arrays {
namespace {

bool comesBefore(SourceLocation A, SourceLocation B, const ASTContext &AST) {
  return AST.getSourceManager().isBeforeInTranslationUnit(A, B);
}

const Stmt *blockOf(const ValueDecl &Local, const Program &Code) {
  const Stmt *Block = nullptr;
  Code.forEach(functionOf(Local)->getBody(), [&](const Stmt *S) {
    if (isa<DeclStmt>(S) &&
        llvm::is_contained(cast<DeclStmt>(S)->decls(), &Local))
      Block = Code.parentOf(S);
  });
  return Block;
}

bool areSideBySide(const Entity &A, const Entity &B, const Program &Code) {
  const ValueDecl &First = A.decl();
  const ValueDecl &Second = B.decl();
  if (First.getKind() != Second.getKind() || isa<FunctionDecl>(First) ||
      isAutomatic(A) != isAutomatic(B))
    return false;
  if (isa<ParmVarDecl>(First))
    return &Code.entity(cast<FunctionDecl>(First.getDeclContext())) ==
           &Code.entity(cast<FunctionDecl>(Second.getDeclContext()));
  if (const FunctionDecl *Function = functionOf(First))
    return Function == functionOf(Second) &&
           blockOf(First, Code) == blockOf(Second, Code);
  return First.getDeclContext()->getRedeclContext()->Equals(
      Second.getDeclContext()->getRedeclContext());
}

/// What the moves of one step have in common: a block, a call or a constructor.
const void *stageOf(const Move &Each, const Program &Code) {
  const Stmt *Parent = Code.parentOf(Each.By);
  if (!Each.Mention && !isa_and_nonnull<DeclStmt>(Parent))
    return Parent ? static_cast<const void *>(Parent)
           : Code.functionOf(Each.By)
               ? static_cast<const void *>(Code.functionOf(Each.By))
               : &Code.contextOf(Each.By);
  return Code.parentOf(statementAround(Each.By, Code));
}

bool isBorrowed(const Entity &Holder) {
  const QualType Type = Holder.decl().getType();
  return Type->isReferenceType() || Type->isPointerType() ||
         analysis::containerName(Type) == "span";
}

} // namespace

bool Bundles::assign(const Entity &Holder, unsigned Role, const Stmt *At) {
  if (isa<FunctionDecl>(Holder.decl()))
    return Arrays.Text.block(At, "'" + Holder.name() +
                                     "' returns one of the arrays on its own");
  for (const Entity *Twin : Code.twinsOf(Holder))
    if (Roles.try_emplace(Twin, Role).first->second != Role)
      return Arrays.Text.block(At, "'" + Holder.name() +
                                       "' takes one array here and another "
                                       "elsewhere, and they would be fields");
  Arrays.join(Holder);
  return true;
}

Bundle Bundles::bundleOf(const Entity &Holder) const {
  const auto LeaderOf = [&](const Entity *Each) {
    return Leaders.contains(Each) ? Leaders.at(Each) : Each;
  };
  Bundle Found;
  llvm::copy_if(
      Arrays.Holders, std::back_inserter(Found),
      [&](const Entity *Each) { return LeaderOf(Each) == LeaderOf(&Holder); });
  const auto Position = [](const Entity *Each) {
    const ValueDecl &D = Each->decl();
    const auto *Parameter = dyn_cast<ParmVarDecl>(&D);
    return Parameter ? Parameter->getFunctionScopeIndex()
                     : D.getASTContext().getSourceManager().getFileOffset(
                           D.getASTContext().getSourceManager().getExpansionLoc(
                               D.getLocation()));
  };
  std::ranges::stable_sort(Found, {}, Position);
  return Found;
}

bool Bundles::unite(llvm::ArrayRef<const Entity *> Holders, const Stmt *At) {
  for (const Entity *Other : Holders.drop_front()) {
    const Bundle Ours = bundleOf(*Holders.front());
    const Bundle Theirs = bundleOf(*Other);
    if (Ours == Theirs)
      continue;
    for (const Entity *A : Ours)
      for (const Entity *B : Theirs)
        if (roleOf(*A) == roleOf(*B) || !areSideBySide(*A, *B, Code))
          return Arrays.Text.block(At, "'" + A->name() + "' and '" + B->name() +
                                           "' are not declared side by side, "
                                           "or do not always go together");
    for (const Entity *Each : llvm::concat<const Entity *const>(Ours, Theirs))
      Leaders[Each] = Ours.front();
    HasChanged = true;
  }
  return true;
}

bool Bundles::examine(const Entity &Holder) {
  std::vector<Move> &Own = Moves[&Holder];
  for (const Source &From : sourcesOf(Holder, Code)) {
    Source Given = From;
    // A wrapper of malloc() is one more way to allocate.
    if (From.Holder && isa<FunctionDecl>(From.Holder->decl()) &&
        heldType(*From.Holder)->isVoidPointerType() &&
        Lengths(Arrays.Vals)
            .isAllocator(From.Value, elementTypeOf(heldType(Holder))))
      Given.Kind = Source::Allocation;
    if (Given.Kind == Source::Held &&
        !assign(*From.Holder, roleOf(Holder), From.Value))
      return false;
    if (Given.Kind == Source::Offset || Given.Kind == Source::Other)
      return Arrays.refuse(From, Holder);
    if (Given.Kind != Source::Nothing || From.Receiver ||
        isa<ParmVarDecl>(Holder.decl()) ||
        (!isa<ImplicitValueInitExpr>(From.Value) &&
         isa_and_nonnull<InitListExpr>(Code.parentOf(From.Giver))))
      Own.push_back({&Holder, From.Giver, From.Receiver, Given, "="});
  }
  for (const Expr *Mention : mentionsOf(Holder, Code)) {
    const Use Each = useOf(Mention, Code);
    const std::optional<Call> Made = Call::of(Each.By);
    const bool Changes =
        Made && Made->is({"push_back", "emplace_back", "pop_back", "reserve",
                          "shrink_to_fit"});
    if (Code.isPattern(Mention) &&
        (Changes || Each.Kind == Use::Refill || Each.Kind == Use::Release))
      return Arrays.Text.block(Mention,
                               "no instantiation shows what this does");
    if (Each.Kind == Use::Release || (Changes && Made->Object == Each.Whole))
      Own.push_back({&Holder, cast<Expr>(Each.By), Mention, std::nullopt,
                     Made ? Made->Name : "delete"});
    else if (Each.Kind == Use::Flow)
      Flows.push_back(Each);
    else if (Each.Kind != Use::Refill)
      Uses.push_back(Each);
    if (Each.Kind == Use::Flow &&
        !assign(*Each.Target, roleOf(Holder), Mention))
      return false;
  }
  return true;
}

bool Bundles::haveOneObject(llvm::ArrayRef<const Expr *> Mentions) const {
  const auto KeyOf = [&](const Expr *Mention) {
    const auto *Member = dyn_cast_or_null<MemberExpr>(Mention);
    if (!Member || Code.isPattern(Member))
      return std::string();
    return isPure(Member->getBase(), Code)
               ? Arrays.Vals
                     .objectOf(Member->getBase(),
                               Arrays.Vals.anyCallOf(Code.functionOf(Member)))
                     .Key
               : tagOf(Member);
  };
  return llvm::all_equal(llvm::map_range(Mentions, KeyOf));
}

bool Bundles::uniteParameters() {
  for (const Use &A : Flows)
    for (const Use &B : Flows) {
      const Source First = originOf(A.Whole, Code);
      const Source Second = originOf(B.Whole, Code);
      // What is copied must stay in step with its fellows; a pointer need not.
      const bool GoTogether =
          isa<ParmVarDecl>(A.Target->decl())
              ? A.By == B.By
              : !(isBorrowed(*A.Target) && isAutomatic(*A.Target) &&
                  Moves[A.Target].size() == 1) &&
                    Code.functionOf(A.Whole) == Code.functionOf(B.Whole) &&
                    llvm::count_if(Flows, [&](const Use &C) {
                      return Code.functionOf(C.Whole) ==
                                 Code.functionOf(A.Whole) &&
                             originOf(C.Whole, Code).Holder == First.Holder &&
                             !isa<ParmVarDecl>(C.Target->decl()) &&
                             C.Target != A.Target;
                    }) == 0;
      if (GoTogether && First.Holder && Second.Holder &&
          First.Holder != Second.Holder &&
          areSideBySide(*A.Target, *B.Target, Code) &&
          llvm::is_contained(bundleOf(*First.Holder), Second.Holder) &&
          haveOneObject({First.Value, Second.Value}) &&
          !unite({A.Target, B.Target}, A.Whole))
        return false;
    }
  return true;
}

bool Bundles::isOnFailure(const Move &Release, const Bundle &Together) const {
  // `if (!b) { free(a); return; }` never runs once they are one.
  const Stmt *Own = statementAround(Release.By, Code);
  const auto *If = dyn_cast_or_null<IfStmt>(Code.parentOf(Code.parentOf(Own)));
  const Expr *Test =
      If && If->getThen() == Code.parentOf(Own) ? bare(If->getCond()) : nullptr;
  const auto *Not = dyn_cast_or_null<UnaryOperator>(Test);
  const auto *Equal = dyn_cast_or_null<BinaryOperator>(Test);
  const Expr *Tested =
      Not && Not->getOpcode() == UO_LNot ? bare(Not->getSubExpr())
      : Equal && Equal->getOpcode() == BO_EQ &&
              originOf(Equal->getRHS(), Code).Kind == Source::Nothing
          ? Equal->getLHS()
          : nullptr;
  return !Release.Given && Tested &&
         llvm::is_contained(Together, originOf(Tested, Code).Holder);
}

bool Bundles::isUndisturbed(const Step &Taken) {
  const Stmt *First = statementAround(Taken.front().By, Code);
  if (!First || (!Taken.front().Mention &&
                 !isa<DeclStmt>(Code.parentOf(Taken.front().By))))
    return true;
  const llvm::ArrayRef<const Stmt *> Block =
      Code.childrenOf(Code.parentOf(First)).drop_until([&](const Stmt *S) {
        return S == First;
      });
  return llvm::all_of(llvm::drop_begin(Taken), [&](const Move &Later) {
    Marks Seen(Code);
    for (const Entity *Each : Arrays.Holders)
      for (const Expr *Mention : mentionsOf(*Each, Code))
        if (const Use::UseKind Kind = useOf(Mention, Code).Kind;
            roleOf(*Each) == roleOf(*Later.Holder) && Kind != Use::Test &&
            Mention != Later.Mention &&
            !(Each == Later.Holder &&
              (Kind == Use::Refill || Kind == Use::Release)))
          Seen.add(Mention);
    const Stmt *Own = statementAround(Later.By, Code);
    bool IsQuiet = true;
    for (const Stmt *Between :
         Block.take_until([&](const Stmt *S) { return S == Own; })) {
      IsQuiet &= !Seen.has(Between) && !hasLabel(Between, Code);
      // Only a failed allocation may keep the rest from happening.
      if (Later.Name != "=")
        Code.forEach(Between, [&](const Stmt *S) {
          IsQuiet &= !isa<ReturnStmt, BreakStmt, ContinueStmt, GotoStmt>(S) ||
                     (isa<BreakStmt, ContinueStmt>(S) &&
                      Code.encloses(Between, Code.loopAround(S)));
        });
    }
    // What is pushed may not look at the array, which is longer by then.
    return IsQuiet && (Later.Given || !Seen.has(Later.By));
  });
}

bool Bundles::checkStep(Step &Taken) {
  const Move &First = Taken.front();
  const auto Fail = [&](const llvm::Twine &How) {
    return Arrays.Text.block(First.By, "'" + First.Holder->name() + "' " + How);
  };
  const auto KindOf = [](const Move &Each) {
    return std::tuple(Each.Name, Each.Given ? Each.Given->Kind : Source::Other,
                      Each.Given && Each.Given->Keeps, !Each.Mention);
  };
  std::vector<const Expr *> Mentions;
  std::vector<const Expr *> Values;
  std::vector<const Entity *> Givers;
  for (const Move &Each : Taken) {
    Mentions.push_back(Each.Mention);
    if (Each.Given && Each.Given->Kind == Source::Held) {
      Values.push_back(Each.Given->Value);
      Givers.push_back(Each.Given->Holder);
    }
  }
  if (!llvm::all_equal(llvm::map_range(Taken, KindOf)) ||
      !haveOneObject(Mentions) || !haveOneObject(Values))
    return Fail("is not treated like its fellows here");
  if (!Givers.empty() && !unite(Givers, First.By))
    return false;
  if (isUndisturbed(Taken))
    return true;
  // What is freed early may as well be freed late, if nothing comes after.
  const auto IsLast = [&](const Move &Each) {
    return llvm::none_of(Moves[Each.Holder], [&](const Move &Other) {
      return stageOf(Other, Code) == stageOf(Each, Code) &&
             Each.By->getBeginLoc() < Other.By->getBeginLoc();
    });
  };
  if (!llvm::is_contained({"free", "delete"}, First.Name) ||
      !llvm::all_of(Taken, IsLast))
    return Fail("changes here while one of its fellows is still in use");
  std::ranges::reverse(Taken);
  return true;
}

bool Bundles::matchMoves(const Bundle &Together) {
  llvm::MapVector<const void *, std::map<const Entity *, std::vector<Move>>>
      ByStage;
  for (const Entity *Holder : Together)
    for (const Move &Each : Moves[Holder])
      if (!isOnFailure(Each, Together))
        ByStage[stageOf(Each, Code)][Holder].push_back(Each);
  for (auto &[Stage, OfEach] : ByStage) {
    const auto ByPosition = [&](const Move &A, const Move &B) {
      return comesBefore(A.By->getBeginLoc(), B.By->getBeginLoc(),
                         Code.contextOf(A.By));
    };
    const Move Any = OfEach.begin()->second.front();
    const size_t Count = OfEach[Any.Holder].size();
    for (const Entity *Holder : Together) {
      llvm::stable_sort(OfEach[Holder], ByPosition);
      if (OfEach[Holder].size() != Count || (!Stage && Together.size() > 1))
        return Arrays.Text.block(Any.By, "'" + Any.Holder->name() + "' and '" +
                                             Holder->name() +
                                             "' are not treated alike here");
    }
    for (size_t Turn = 0; Turn < Count; ++Turn) {
      Step Taken;
      for (const Entity *Holder : Together)
        Taken.push_back(OfEach[Holder][Turn]);
      llvm::stable_sort(Taken, ByPosition);
      if (!checkStep(Taken))
        return false;
      Steps.push_back(std::move(Taken));
    }
  }
  return true;
}

bool Bundles::find(llvm::ArrayRef<const Entity *> Seeds) {
  RoleCount = Seeds.size();
  const auto Anywhere = [](const Entity *Each) {
    return Each->Mentions.front();
  };
  for (const auto [Role, Each] : llvm::enumerate(Seeds))
    if (!assign(*Each, Role, Anywhere(Each)))
      return false;
  if (!Arrays.grow([&](const Entity &Holder) { return examine(Holder); }) ||
      !unite(Seeds, Anywhere(Seeds.front())))
    return false;
  // Other instantiations and units have the same bundles.
  const auto UniteTwins = [&] {
    for (const Entity *Holder : Arrays.Holders)
      for (const Entity *Fellow : bundleOf(*Holder))
        for (const Entity *A : Code.twinsOf(*Holder))
          for (const Entity *B : Code.twinsOf(*Fellow))
            if (Fellow != Holder && areSideBySide(*A, *B, Code))
              unite({A, B}, Anywhere(Seeds.front()));
  };
  do {
    HasChanged = false;
    All.clear();
    Steps.clear();
    UniteTwins();
    if (!uniteParameters())
      return false;
    for (const Entity *Holder : Arrays.Holders)
      if (Bundle Together = bundleOf(*Holder); Together.front() == Holder)
        All.push_back(std::move(Together));
    if (!llvm::all_of(All,
                      [&](const Bundle &Each) { return matchMoves(Each); }))
      return false;
  } while (HasChanged);
  return llvm::all_of(Steps, [&](const Step &Taken) {
    const Move &Each = Taken.front();
    const bool Binds =
        Each.Given && Each.Given->Kind != Source::Allocation &&
        (!Each.Mention || heldType(*Each.Holder)->isPointerType());
    return Binds || Taken.size() == RoleCount ||
           Arrays.Text.block(Each.By, "this changes '" + Each.Holder->name() +
                                          "' without its fellows");
  });
}

} // namespace tma::arrays
