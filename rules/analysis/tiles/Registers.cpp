#include "rules/analysis/tiles/Registers.h"

#include "rules/analysis/effects/Updates.h"

using namespace clang;

namespace tma::analysis {
namespace {

/// The expressions that are only read or assigned to, so that no address shows.
std::vector<const Expr *> valuesIn(const Stmt *Code) {
  std::vector<const Expr *> Values;
  const std::function<void(const Expr *)> Add = [&](const Expr *E) {
    Values.push_back(E->IgnoreImpCasts());
    E = E->IgnoreParenImpCasts();
    if (const auto *Choice = dyn_cast<ConditionalOperator>(E))
      llvm::for_each(std::array{Choice->getTrueExpr(), Choice->getFalseExpr()},
                     Add);
    if (const auto *Call = dyn_cast<CallExpr>(E); Call && selectionOf(*Call))
      llvm::for_each(Call->arguments(), Add);
  };
  forEachStmt(Code, [&](const Stmt *S) {
    const auto *Cast = dyn_cast<ImplicitCastExpr>(S);
    if (const Expr *Target = assignmentTarget(S))
      Add(Target);
    else if (Cast && Cast->getCastKind() == CK_LValueToRValue)
      Add(Cast->getSubExpr());
    else if (isa<CallExpr>(S) && cast<Expr>(S)->isPRValue())
      Values.push_back(cast<Expr>(S));
  });
  return Values;
}

class RegisterFinder {
public:
  RegisterFinder(llvm::ArrayRef<const Scheduled *> Loops,
                 const Temporaries &Locals, TiledEdit &Edit)
      : Loops(Loops), Locals(Locals), Edit(Edit), Nest(Edit.Nest),
        Level(*Loops.back()->Children.front().Of->Parent),
        Values(valuesIn(Level.Loop->Body)), Runner(Loops.size() - 1) {
    while (tileLoopOf(*Loops[Runner]).Role == TileLoop::Points)
      --Runner;
    for (const PlacedAccess &Each : Edit.Accesses)
      if (Each.In != &Level && Each.In->isWithin(Level))
        Accesses.push_back(&Each.What);
  }

  std::vector<Register> run() {
    bool Captures = false;
    forEachStmt(Level.Source,
                [&](const Stmt *S) { Captures |= isa<LambdaExpr>(S); });
    if (Captures)
      return {};
    consider(/*Writes=*/true);
    // Where nothing is stored, the compiler moves the loads by itself.
    if (llvm::any_of(Accesses, [&](const Access *A) {
          return A->Writes && llvm::none_of(Found, [&](const Register &R) {
                   return R.Across == Loops[Runner] && isOf(*A, R.Value);
                 });
        })) {
      consider(/*Writes=*/false);
      considerDefinitions();
    }
    for (Register &Each : Found) {
      Each.Level = &Level;
      Each.Name = nameFor(Each);
      Each.Type = elementType(Each);
    }
    return Found;
  }

private:
  std::string nameFor(const Register &Kept) const {
    const Span Written = *Edit.Text.spanOf(Kept.Value->getSourceRange());
    const std::vector<Span> Words = Edit.Text.identifiersIn(Written);
    llvm::StringRef Array = Edit.Text[Words.front()];
    if (Array == "this")
      Array =
          Edit.Text[Written].contains("this->") ? Edit.Text[Words[1]] : "own";
    return Edit.Text.freshName(Array.trim('_').str() +
                                   (Kept.Points.empty() ? "_now" : "_tile"),
                               Edit.Whole);
  }

  /// In the user's words where it can be, so that it follows a change of a
  /// typedef, of a macro or of a template's argument.
  std::string elementType(const Register &Kept) const {
    const Expr *Base = Kept.Value->IgnoreParenImpCasts();
    while (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(Base))
      Base = Subscript->getBase()->IgnoreParenImpCasts();
    const QualType Type = Kept.Value->getType();
    if (const VarDecl *Var = variableOf(Base);
        Var && Nest.Vars.isLocal(Var) && Var->getTypeSourceInfo()) {
      TypeLoc Element = Var->getTypeSourceInfo()->getTypeLoc();
      while (!Element.getType()->isArithmeticType() && Element.getNextTypeLoc())
        Element = Element.getNextTypeLoc();
      const std::optional<Span> Where =
          Edit.Text.spanOf(Element.getSourceRange());
      if (Where && plain(Element.getType()) == plain(Type) &&
          !Element.getType()->getContainedAutoType() &&
          !Element.getUnqualifiedLoc().getType().isConstQualified() &&
          !Edit.Text[*Where].contains(' '))
        return Edit.Text[*Where].str();
    }
    const PrintingPolicy &Policy = Nest.AST.getPrintingPolicy();
    if (!Nest.AST.getLangOpts().CPlusPlus)
      return Type.getUnqualifiedType().getAsString(Policy);
    Touchups AtFirst;
    bool IsNameable = Nest.AST.getLangOpts().CPlusPlus11 &&
                      !Nest.AST.isPromotableIntegerType(Type) &&
                      Nest.Where.Function->isTemplateInstantiation();
    for (const DeclRefExpr *Use : usesIn(Kept.Value)) {
      const auto Point = llvm::find_if(Kept.Points, [&](const Scheduled *Loop) {
        return Loop->Of->Loop->Variable == variableOf(Use);
      });
      const std::optional<Span> Where = Edit.Text.spanOf(Use->getSourceRange());
      if (Point != Kept.Points.end() && Where &&
          !Edit.hasNewIndex(*(*Point)->Of))
        AtFirst[*Where] = "0";
      else
        IsNameable &= !Nest.isDeclaredInside(variableOf(Use));
    }
    return IsNameable ? "decltype(+" +
                            Edit.Text.code(
                                *Edit.Text.spanOf(Kept.Value->getSourceRange()),
                                AtFirst) +
                            ")"
                      : plain(Type).getAsString(Policy);
  }

  /// The access of an expression comes after those of its parts.
  void consider(bool Writes) {
    for (const auto &[In, What] : llvm::reverse(Edit.Accesses)) {
      const Access *A = &What;
      const auto *Source = dyn_cast<Expr>(A->Source);
      if (In->Parent != &Level || In->Loop || !Source || A->Writes != Writes ||
          A->When.IsConditional ||
          A->When.Loops.size() > In->When.Loops.size() || !A->Where.varies())
        continue;
      Register New{Source->IgnoreParenImpCasts(), {}, Writes};
      const QualType Type = New.Value->getType();
      if (Type->isArithmeticType() && !Type->isEnumeralType() &&
          plain(Type) == A->Where.type() && !New.Value->refersToBitField() &&
          findUses(New) && place(New) && isUndisturbed(New, *A))
        Found.push_back(std::move(New));
    }
  }

  bool isOf(const Access &A, const Expr *Value) const {
    const auto *Source = dyn_cast<Expr>(A.Source);
    return Source && areSame(Source, Value, Nest.AST);
  }

  bool findUses(Register &New) const {
    const auto Home = llvm::find_if(Locals.Expansions, [&](const auto &Each) {
      return Each.FinalStore && Level.isWithin(*Each.Level) &&
             areSame(Each.home(), New.Value, Nest.AST);
    });
    const VarDecl *Alias =
        Home == Locals.Expansions.end() ? nullptr : Home->Var;
    bool AreAllValues = true;
    forEachStmt(Level.Loop->Body, [&](const Stmt *S) {
      const auto *Use = dyn_cast<Expr>(S);
      if (!Use || Use != Use->IgnoreParenImpCasts() ||
          !((Alias && variableOf(Use) == Alias) ||
            (Use->getStmtClass() == New.Value->getStmtClass() &&
             areSame(Use, New.Value, Nest.AST))))
        return;
      const auto Value = llvm::find_if(Values, [&](const Expr *Each) {
        return Each->IgnoreParenImpCasts() == Use;
      });
      // A macro may stand for the element together with its parentheses.
      std::optional<Span> Where = Edit.Text.spanOf(Use->getSourceRange());
      if (!Where && Value != Values.end())
        Where = Edit.Text.spanOf((*Value)->getSourceRange());
      AreAllValues &= Where && Value != Values.end();
      if (AreAllValues && !isTaken(*Where))
        New.Uses.insert(*Where);
      if (AreAllValues && Use == New.Value)
        New.Value = Edit.Text.spanOf(Use->getSourceRange()) ? Use : *Value;
    });
    return AreAllValues && !New.Uses.empty() &&
           Edit.Text.spanOf(New.Value->getSourceRange());
  }

  bool isTaken(Span Use) const {
    return llvm::any_of(Found, [&](const Register &Old) {
      return llvm::any_of(Old.Uses, [&](Span Other) {
        return Other.Begin < Use.End && Use.Begin < Other.End;
      });
    });
  }

  /// Finds the outermost loop that the text does not depend on.
  bool place(Register &New) {
    VarSet Named = namedIn(New.Value);
    for (const Node &Each : llvm::reverse(Nest.nodes())) {
      if (Each.Loop && Edit.hasNewIndex(Each) &&
          Named.contains(Each.Loop->Variable))
        Named.insert_range(
            namedIn(cast<CXXForRangeStmt>(Each.Source)->getRangeInit()));
      if (!isDefinitionInScope(Each) ||
          llvm::none_of(definedBy(Each), [&](const VarDecl *Var) {
            return Named.contains(Var) && !counts(Var);
          }))
        continue;
      Named.insert_range(namedIn(Each.Source));
      for (const VarDecl *Var : definedBy(Each))
        Named.erase(Var);
    }
    const auto IsSteady = [&](const VarDecl *Var) {
      return counts(Var) ||
             (!Nest.isDeclaredInside(Var) &&
              !llvm::is_contained(assignedIn(Nest.root().Source), Var));
    };
    if (!llvm::all_of(Named, IsSteady))
      return false;
    for (const Scheduled *Loop : Loops.drop_front(Runner)) {
      const bool IsNamed = Named.contains(Loop->Of->Loop->Variable);
      if (New.Across && IsNamed)
        New.Points.push_back(Loop);
      else if (!New.Across && !IsNamed &&
               (Loop == Loops[Runner] ? tileLoopOf(*Loop).RunsIf.has_value()
                                      : New.IsWritten))
        New.Across = Loop;
    }
    return New.Across;
  }

  bool isDefinitionInScope(const Node &N) const {
    return llvm::is_contained(Locals.Definitions, &N) &&
           Level.isWithin(*N.Parent);
  }

  /// A number that an outer loop's body loads, as in `x = a[i][k]`. No store
  /// changes that, or it would be no definition.
  void considerDefinitions() {
    for (const DeclRefExpr *Use : usesIn(Level.Loop->Body)) {
      const auto Loads = [&](const Node *N) {
        return N->Parent != &Level && isDefinitionInScope(*N) &&
               !N->Does.Accesses.empty() &&
               llvm::is_contained(definedBy(*N), variableOf(Use));
      };
      Register New{Use};
      if (variableOf(Use)->getType()->isArithmeticType() &&
          !Use->getType()->isEnumeralType() &&
          llvm::any_of(Locals.Definitions, Loads) && findUses(New) &&
          place(New))
        Found.push_back(std::move(New));
    }
  }

  bool counts(const VarDecl *Var) const {
    return llvm::any_of(Loops, [&](const Scheduled *Loop) {
      return Loop->Of->Loop->Variable == Var;
    });
  }

  /// Whether nothing else changes what it is computed from, or sees the element
  /// while the variable stands for it.
  bool isUndisturbed(const Register &New, const Access &Own) {
    const size_t Shared = llvm::find(Loops, New.Across) - Loops.begin();
    Dependences Order(Nest, Edit.Needs);
    const auto MayMeet = [&](const Access &A, const Access &B,
                             const Conjunction &When = {}) {
      const Relation Between = Nest.Aliases.relate(A.Where, B.Where);
      return Between.isOneArray() &&
             Order.mayMeetWithin(A, B, Between.SharedSteps, Loops, Shared,
                                 When);
    };
    const auto IsOwn = [&](const Access *A) {
      return New.IsWritten && A->Where == Own.Where && isOf(*A, New.Value);
    };
    llvm::SmallPtrSet<const Stmt *, 16> Within;
    forEachStmt(Own.Source, [&](const Stmt *S) { Within.insert(S); });
    for (const Access *Part : Accesses) {
      if (!Within.contains(Part->Source))
        continue;
      if (Part->Writes && !IsOwn(Part))
        return false;
      for (const Access *Other : Accesses)
        if ((IsOwn(Part) ? !IsOwn(Other) : Other->Writes) &&
            MayMeet(*Part, *Other))
          return false;
    }
    // `out[i + j]` is one element for several points.
    return !New.IsWritten ||
           llvm::none_of(New.Points, [&](const Scheduled *Loop) {
             const Polynomial Clock = Loop->clock();
             return MayMeet(Own, Own,
                            {Nest.symbols().primed(Clock) - Clock - 1});
           });
  }

  llvm::ArrayRef<const Scheduled *> Loops;
  const Temporaries &Locals;
  TiledEdit &Edit;
  const LoopNest &Nest;
  const Node &Level;
  std::vector<const Expr *> Values;
  /// The innermost loop that does not run over points.
  size_t Runner;
  std::vector<const Access *> Accesses;
  std::vector<Register> Found;
};

} // namespace

std::vector<Register> registersFor(llvm::ArrayRef<const Scheduled *> Loops,
                                   const Temporaries &Locals, TiledEdit &Edit) {
  return RegisterFinder(Loops, Locals, Edit).run();
}

} // namespace tma::analysis
