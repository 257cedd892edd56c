#include "rules/analysis/nest/Temporaries.h"

using namespace clang;

namespace tma::analysis {
namespace {

const BinaryOperator *asAssignment(const Stmt *S) {
  const auto *E = dyn_cast<Expr>(S);
  const auto *Assign =
      E ? dyn_cast<BinaryOperator>(E->IgnoreImplicit()) : nullptr;
  return Assign && Assign->getOpcode() == BO_Assign ? Assign : nullptr;
}

/// Whether an array of these is cheap to make, and each is set by assignment.
bool isPlainValue(QualType Type, const ASTContext &AST) {
  constexpr int64_t MaxBytes = 32;
  const RecordDecl *Record = Type->getAsRecordDecl();
  if (!Record)
    return Type->isArithmeticType() && !Type->isEnumeralType();
  const auto *Class = dyn_cast<CXXRecordDecl>(Record);
  const bool IsSimple =
      !Class ||
      (Class->isAggregate() &&
       (Class->hasTrivialDefaultConstructor() ||
        llvm::all_of(Class->fields(),
                     [&](const FieldDecl *Field) {
                       const Expr *Init = Field->getInClassInitializer();
                       return !Init || Init->isEvaluatable(AST);
                     }))) ||
      containerName(Type) == "complex";
  return IsSimple &&
         Record->getDeclName().isEmpty() ==
             (Record->getTypedefNameForAnonDecl() != nullptr) &&
         (!Class ||
          (Class->getNumBases() == 0 && Class->hasTrivialCopyAssignment() &&
           Type.isTriviallyCopyableType(AST))) &&
         AST.getTypeSizeInChars(Type).getQuantity() <= MaxBytes &&
         llvm::all_of(Record->fields(), [&](const FieldDecl *Field) {
           return !Field->getType().isConstQualified() &&
                  isPlainValue(AST.getBaseElementType(Field->getType()), AST);
         });
}

/// An object without a name can be changed through a variable that is not.
bool makesObject(const Stmt *Code) {
  bool Found = false;
  forEachStmt(Code, [&](const Stmt *S) {
    const auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(S);
    Found |= isa<CompoundLiteralExpr>(S) ||
             (Temporary && Temporary->getExtendingDecl() &&
              !Temporary->getType().isConstQualified());
  });
  return Found;
}

bool intersect(const VarSet &A, llvm::ArrayRef<const VarDecl *> B) {
  return llvm::any_of(B, [&](const VarDecl *Var) { return A.contains(Var); });
}

} // namespace

std::vector<const VarDecl *> definedBy(const Node &N) {
  const BinaryOperator *Assign = asAssignment(N.Source);
  return Assign ? std::vector{variableOf(Assign->getLHS())}
                : declaredBy(N.Source);
}

const Expr *Expansion::home() const {
  return asAssignment(FinalStore->Source)->getLHS();
}

bool Temporaries::isDefinition(const Node &Statement, const VarSet &Locals,
                               llvm::ArrayRef<PlacedAccess> Accesses) {
  const Node &Level = *Statement.Parent;
  const std::vector<const VarDecl *> Defined = definedBy(Statement);
  const bool IsAssignment = asAssignment(Statement.Source);
  const std::vector<const VarDecl *> Assigned = assignedIn(Level.Loop->Body);
  const auto IsSettled = [&](const VarDecl *Var) {
    if (!Locals.contains(Var) || !namedIn(Level.Loop->Body).contains(Var))
      return false;
    if (IsAssignment)
      return llvm::count(Assigned, Var) == 1 && !Nest.isDeclaredInside(Var);
    const auto Shares = [&](const Node *Child) {
      return sharedBy(*Child).contains(Var);
    };
    return !Nest.Known.Changed.contains({Level.Source, Var}) ||
           llvm::none_of(Level.Children, Shares);
  };
  if (Defined.empty() || makesObject(Statement.Source) ||
      !llvm::all_of(Defined, IsSettled) ||
      assignedIn(Statement.Source).size() != (IsAssignment ? 1 : 0) ||
      llvm::any_of(namedIn(Statement.Source), [&](const VarDecl *Var) {
        return Mutable.contains(Var) && !llvm::is_contained(Defined, Var);
      }))
    return false;

  // Defined again later, it must read what it read the first time.
  Dependences Order(Nest, Needs);
  return llvm::all_of(Statement.Does.Accesses, [&](const Access &Read) {
    return !Read.Writes &&
           llvm::none_of(Accesses, [&](const PlacedAccess &Other) {
             if (!Other.What.Writes)
               return false;
             const Relation Between =
                 Nest.Aliases.relate(Read.Where, Other.What.Where);
             return Between.isOneArray() &&
                    Order.mayMeet(Read, Other.What, Between.SharedSteps);
           });
  });
}

const Node *
Temporaries::finalStoreOf(const VarDecl *Var, const Node &Level,
                          llvm::ArrayRef<PlacedAccess> Accesses) const {
  const Node *Last =
      *llvm::find_if(llvm::reverse(Level.Children), [&](const Node *Child) {
        return namedIn(Child->Source).contains(Var);
      });
  const BinaryOperator *Assign = asAssignment(Last->Source);
  if (!InPlace || !Assign || !Var->getType()->isArithmeticType() ||
      variableOf(Assign->getRHS()) != Var ||
      plain(Assign->getLHS()->getType()) != plain(Var->getType()) ||
      Assign->getLHS()->refersToBitField() ||
      !assignedIn(Assign->getLHS()).empty() ||
      llvm::count_if(Last->Does.Accesses, std::mem_fn(&Access::Writes)) != 1 ||
      llvm::any_of(namedIn(Assign->getLHS()), [&](const VarDecl *Named) {
        return Mutable.contains(Named);
      }))
    return nullptr;
  // The target now changes early, so nothing else may look at it; and it is
  // computed early, so it must not depend on what the nest writes.
  const Access &Store = Last->Does.Accesses.back();
  const bool IsAlone = llvm::all_of(Accesses, [&](const PlacedAccess &Other) {
    if (Other.In == Last)
      return Other.What.Writes || !Nest.Known.isWritten(Other.What.Where);
    return !Store.Where.mayNestWith(Other.What.Where);
  });
  return Store.Writes && IsAlone ? Last : nullptr;
}

llvm::Error Temporaries::expand(const VarDecl *Var, const Node &Level,
                                std::vector<PlacedAccess> &Accesses) {
  const std::string Name = "'" + Var->getNameAsString() + "'";
  const QualType Type = Var->getType();
  // A pointer is as good as a number if it cannot point to another local.
  const bool IsPlainPointer = Type->isObjectPointerType() &&
                              !Type->getPointeeType()->isArrayType() &&
                              !makesObject(Nest.root().Source) &&
                              llvm::all_of(Mutable, [&](const VarDecl *Local) {
                                return Nest.Vars.isUnaliased(Local);
                              });
  if (!(IsPlainPointer || isPlainValue(Type, Nest.AST)) ||
      isa<DecompositionDecl>(Var))
    return Nest.refuse(
        Level.Source,
        Name + " is carried from one part of this loop's body to another, and "
               "only numbers and small structs of them can be");
  for (const Node &N : Nest.nodes())
    if (N.Loop && N.isWithin(Level) && namedInHeader(N).contains(Var) &&
        (Crossed.contains(&N) || N.Loop->Variable == Var))
      return Nest.refuse(
          N.Source, "this loop's header uses " + Name +
                        ", which changes from one outer iteration to the next");
  for (const DeclRefExpr *Use : usesIn(Level.Loop->Body))
    if (variableOf(Use) == Var &&
        (Use->isNonOdrUse() ||
         (Type.isConstQualified() && !Nest.Vars.isUnaliased(Var))))
      return Nest.refuse(Use, "this depends on the type of " + Name +
                                  ", which would change");

  const bool IsUsed = namedIn(Level.Loop->Body).contains(Var);
  const Node *FinalStore =
      IsUsed ? finalStoreOf(Var, Level, Accesses) : nullptr;
  Expansions.push_back({Var, &Level, FinalStore});
  if (!FinalStore)
    return llvm::Error::success();
  Access Store = FinalStore->Does.Accesses.back();
  std::erase_if(Accesses, [&](const PlacedAccess &Each) {
    return Each.In == FinalStore && Each.What.Writes;
  });
  for (const Node &N : Nest.nodes()) {
    const bool Touches =
        N.Loop ? namedInHeader(N).contains(Var)
               : namedIn(N.Source).contains(Var) ||
                     llvm::is_contained(declaredBy(N.Source), Var);
    if (!Touches || &N == FinalStore || !N.isWithin(Level))
      continue;
    // Whether this part runs or not, the store did.
    Store.When.Domain = N.When.Domain;
    Accesses.push_back({&N, Store});
  }
  return llvm::Error::success();
}

llvm::Error Temporaries::analyseLevel(const Node &Level,
                                      std::vector<PlacedAccess> &Accesses) {
  // Within its own loop, a counter stays as it is.
  Mutable.erase(Level.Loop->Variable);
  if (llvm::none_of(Level.Children,
                    [&](const Node *Child) { return Crossed.contains(Child); }))
    return llvm::Error::success();
  if (Level.Loop->Continues)
    return Nest.refuse(Level.Source, "a 'continue' in this loop skips its "
                                     "inner loop for some iterations only");

  std::vector<const VarDecl *> InOrder = Level.Temporaries;
  for (const Node *Child : Level.Children)
    for (const VarDecl *Var : declaredBy(Child->Source)) {
      if (!Var || !Var->hasLocalStorage())
        return Nest.refuse(
            Child->Source,
            "this declaration would not be in scope in all parts of the loop");
      if (!llvm::is_contained(InOrder, Var))
        InOrder.push_back(Var);
    }
  const VarSet Locals(llvm::from_range, InOrder);
  Mutable.insert_range(Locals);

  // Which copy of the root loop each variable is needed in.
  llvm::DenseMap<const VarDecl *, std::set<unsigned>> Pieces;
  unsigned Piece = 0;
  for (const Node *Child : Level.Children) {
    if (isDefinition(*Child, Locals, Accesses)) {
      Definitions.push_back(Child);
      for (const VarDecl *Var : definedBy(*Child))
        Mutable.erase(Var);
      continue;
    }
    const bool IsCrossed = Crossed.contains(Child);
    const VarSet Shared = sharedBy(*Child);
    const VarSet Named = namedIn(Child->Source);
    for (const VarDecl *Var : InOrder) {
      const bool IsOurs = llvm::any_of(Level.Children, [&](const Node *Any) {
        return llvm::is_contained(declaredBy(Any->Source), Var);
      });
      if ((IsOurs ? Named : Shared).contains(Var) ||
          llvm::is_contained(declaredBy(Child->Source), Var))
        Pieces[Var].insert({Piece + IsCrossed, Piece + 2 * IsCrossed});
    }
    Piece += 3 * IsCrossed;
  }

  // A declaration is rewritten as a whole.
  const auto IsSplit = [&](const VarDecl *Var) {
    return Pieces.lookup(Var).size() > 1;
  };
  for (const VarDecl *Var : InOrder) {
    const bool HasSplitSibling =
        llvm::any_of(Level.Children, [&](const Node *Child) {
          const std::vector<const VarDecl *> Declared =
              declaredBy(Child->Source);
          return llvm::is_contained(Declared, Var) &&
                 llvm::any_of(Declared, IsSplit);
        });
    if (Mutable.contains(Var) && (IsSplit(Var) || HasSplitSibling))
      if (llvm::Error Refused = expand(Var, Level, Accesses))
        return Refused;
  }
  for (const Node *Child : Level.Children)
    if (Crossed.contains(Child))
      if (llvm::Error Refused = analyseLevel(*Child, Accesses))
        return Refused;
  return llvm::Error::success();
}

llvm::Error Temporaries::analyse(std::vector<PlacedAccess> &Accesses) {
  if (llvm::Error Refused = checkNames(Nest, Crossed))
    return Refused;
  if (llvm::Error Refused = analyseLevel(Nest.root(), Accesses))
    return Refused;
  llvm::sort(Definitions, [&](const Node *A, const Node *B) {
    return Nest.AST.getSourceManager().isBeforeInTranslationUnit(
        A->Source->getBeginLoc(), B->Source->getBeginLoc());
  });
  return llvm::Error::success();
}

std::vector<const Node *> Temporaries::definitionsFor(VarSet Wanted,
                                                      const Node &User) const {
  std::vector<const Node *> Needed;
  for (const Node *Definition : llvm::reverse(Definitions))
    if (User.isWithin(*Definition->Parent) &&
        intersect(Wanted, definedBy(*Definition))) {
      Needed.insert(Needed.begin(), Definition);
      Wanted.insert_range(namedIn(Definition->Source));
    }
  return Needed;
}

bool Temporaries::namesRoot(const Node &Loop) const {
  VarSet Named = namedInHeader(Loop);
  for (const Node *Definition : definitionsFor(Named, Loop))
    Named.insert_range(namedIn(Definition->Source));
  return Named.contains(Nest.root().Loop->Variable);
}

llvm::Error Temporaries::arrangePiece(Scheduled &Piece) {
  const Node &Level = *Piece.Children.front().Of->Parent;
  std::erase_if(Piece.Children, [&](const Scheduled &Part) {
    return llvm::is_contained(Definitions, Part.Of) ||
           llvm::is_contained(
               llvm::map_range(Expansions, std::mem_fn(&Expansion::FinalStore)),
               Part.Of);
  });
  VarSet Wanted;
  for (const Scheduled &Part : Piece.Children) {
    Wanted.insert_range(namedIn(Part.Of->Source));
    for (const Expansion &Each : Expansions)
      if (Each.FinalStore &&
          (Wanted.contains(Each.Var) ||
           llvm::is_contained(declaredBy(Part.Of->Source), Each.Var)))
        Wanted.insert_range(namedIn(Each.home()));
  }
  std::vector<const Node *> Needed = definitionsFor(Wanted, Level);
  std::erase_if(Needed,
                [&](const Node *N) { return llvm::is_contained(Hoisted, N); });
  for (const Node *Definition : Needed)
    Wanted.insert_range(namedIn(Definition->Source));
  for (const Node *Definition : llvm::reverse(Needed)) {
    if (!llvm::all_of(definedBy(*Definition),
                      [&](const VarDecl *Var) { return Wanted.contains(Var); }))
      return Nest.refuse(Definition->Source,
                         "different parts of the loop need different variables "
                         "of this declaration; declare them one by one");
    Piece.Children.insert(Piece.Children.begin(), Scheduled{Definition});
  }
  return llvm::Error::success();
}

llvm::Error Temporaries::arrange(Schedule &Order) {
  forEachScheduled(
      Order, [&](const Scheduled &Each, llvm::ArrayRef<const Scheduled *>) {
        if (Each.IsIntact || Each.Of == &Nest.root())
          return;
        // A new header still needs the declaration of its counter.
        const VarSet Wanted = Each.NewBounds ? VarSet{Each.Of->Loop->Variable}
                                             : namedInHeader(*Each.Of);
        for (const Node *Definition : definitionsFor(Wanted, *Each.Of))
          if (!llvm::is_contained(Hoisted, Definition))
            Hoisted.push_back(Definition);
      });

  for (const Node *Definition : Hoisted)
    if (namedIn(Definition->Source).contains(Nest.root().Loop->Variable))
      return Nest.refuse(Definition->Source,
                         "an inner loop's header needs this declaration, which "
                         "depends on the outer loop");
  std::function<llvm::Error(Schedule &, const Node &)> Arrange =
      [&](Schedule &Body, const Node &Level) -> llvm::Error {
    for (Scheduled &Each : Body)
      if (llvm::Error Refused = Each.Of == &Nest.root()
                                    ? arrangePiece(Each)
                                    : Arrange(Each.Children, *Each.Of))
        return Refused;
    std::erase_if(Body,
                  [](const Scheduled &Each) { return Each.Children.empty(); });
    for (const Node *Definition : llvm::reverse(Definitions))
      if (Definition->Parent == &Level &&
          llvm::is_contained(Hoisted, Definition))
        Body.insert(Body.begin(), Scheduled{Definition});
    return llvm::Error::success();
  };
  return Arrange(Order, Nest.root());
}

} // namespace tma::analysis
