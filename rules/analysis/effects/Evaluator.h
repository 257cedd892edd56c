// Runs code symbolically to learn its effects. It follows calls into their
// bodies and knows the standard containers, so an accessor, a row proxy and a
// bare subscript all end in the same Place. What it does not know to be
// harmless becomes an obstacle.
//
// Each loop body is run once, with a symbol for the counter. That is right only
// if everything that the loop changes is unknown from the start, so the caller
// repeats the evaluation until Foresight stops growing.
//
// The parts: Evaluator.cpp (memory), EvaluateExpr.cpp, EvaluateInteger.cpp,
// EvaluateCall.cpp, EvaluateLibrary.cpp, EvaluateStmt.cpp, EvaluateLoop.cpp
// and EvaluateReduction.cpp.
#pragma once

#include "rules/analysis/effects/Effects.h"
#include "rules/analysis/effects/Locals.h"
#include "rules/analysis/effects/Variables.h"

#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"

namespace tma::analysis {

/// What an earlier evaluation of the same code saw.
struct Foresight {
  /// Without their indices.
  std::vector<Place> Written;
  /// A loop, and the declaration or expression of a private object it changes.
  std::set<std::pair<const clang::Stmt *, const void *>> Changed;
  std::set<const clang::Stmt *> LeftEarly;
  bool ResizesVector = false;

  size_t size() const {
    return Written.size() + Changed.size() + LeftEarly.size() + ResizesVector;
  }
  bool isWritten(const Place &Where) const;
};

/// Repeats \p Evaluate until it learns nothing new.
inline void untilSettled(Foresight &Known,
                         llvm::function_ref<void()> Evaluate) {
  size_t Before = 0;
  do {
    Before = Known.size();
    Evaluate();
  } while (Known.size() != Before);
}

/// What outlives an evaluation.
struct Vocabulary {
  explicit Vocabulary(const clang::ASTContext &AST) : Symbols(AST) {}
  SymbolTable Symbols;
  std::deque<CountedLoop> Loops;
  llvm::DenseMap<const Symbol *, Origin> Origins;
};

/// Splits `Condition >= 0` into alternatives that are free of `?:`, `&&` and
/// `||`. Nothing if there would be too many.
std::optional<std::vector<Conjunction>> casesOf(const Conjunction &Conditions);

class Evaluator {
public:
  Evaluator(const clang::FunctionDecl &Function, const Variables &Vars,
            Foresight &Known, Vocabulary &Words);

  /// Where effects go from now on.
  void recordInto(Effects &Destination) { Out = &Destination; }

  void run(const clang::Stmt *S);
  /// Evaluates the header, and leaves the body to \p RunBody, which is told
  /// whether the loop is a counted one.
  void runLoop(const clang::Stmt *Source,
               llvm::function_ref<void(const CountedLoop *)> RunBody);
  /// The exact value of an integer expression.
  Polynomial integer(const clang::Expr *E);

  /// The variables from outside a loop that each iteration sets before use.
  std::vector<const clang::VarDecl *>
  temporariesOf(const clang::Stmt *Loop) const;
  const Occasion &now() const { return Now; }

private:
  /// Code that `return`, `break` or `continue` can leave early.
  struct Region {
    const clang::Stmt *Source;
    size_t DomainSize;
    std::vector<Locals> AtExits;
    /// Of a function: each result, and the condition on which it is returned.
    std::vector<std::pair<Polynomial, Value>> Results;
    CountedLoop *Loop = nullptr;
  };
  using BindingMap = llvm::DenseMap<const clang::ValueDecl *, Place>;
  using Arguments = llvm::ArrayRef<const clang::Expr *>;

  // Memory.
  Place newPrivate(const void *Creator, clang::QualType Type);
  Place temporary(const clang::Expr *E, Value V);
  Value unknownValue(clang::QualType Type, std::vector<Polynomial> From = {});
  Value contents(const Place &Where, clang::QualType Type);
  Value load(const Place &Where, clang::QualType Type);
  void store(const Place &Where, clang::QualType Type, Value V);
  void record(const Place &Where, clang::QualType Type, bool Writes,
              std::optional<Reduction> Reduces = std::nullopt);
  Place referent(const Place &Reference, clang::QualType Type);
  Polynomial noted(Polynomial Atom);
  void noteRounding(clang::BinaryOperatorKind Op, clang::QualType Type);
  void failIf(const Conjunction &Condition);
  void obstacle(const llvm::Twine &Predicate);

  // Expressions.
  Value evaluate(const clang::Expr *E);
  Value dispatch(const clang::Expr *E);
  Place place(const clang::Expr *E) { return evaluate(E).Target; }
  Value read(const clang::Expr *E);
  Value name(const clang::ValueDecl *Named);
  Value member(const clang::MemberExpr &E);
  Value cast(const clang::CastExpr &E);
  Value unary(const clang::UnaryOperator &E);
  Value binary(const clang::BinaryOperator &E);
  Value assign(const clang::BinaryOperator &E);
  Value conditional(const clang::ConditionalOperator &E, bool Reads);
  Place offset(Place Pointer, const Polynomial &Elements);
  Place dereference(const clang::Expr *Pointer, const Polynomial &Index);
  void initialize(const Place &Where, clang::QualType Type,
                  const clang::Expr *Init);
  /// Runs both, each under its side of the condition, and joins their states.
  void fork(const Polynomial &Condition, llvm::function_ref<void()> Then,
            llvm::function_ref<void()> Else);

  // Integers.
  std::optional<Polynomial> constant(const clang::Expr *E);
  Polynomial modular(const clang::Expr *E);
  Polynomial exact(const Polynomial &Modular, clang::QualType Type);
  Polynomial convert(const Polynomial &Modular, clang::QualType From,
                     clang::QualType To);
  Polynomial arithmetic(clang::BinaryOperatorKind Op, const Polynomial &Left,
                        const Polynomial &Right, clang::QualType Type);
  Polynomial compare(clang::BinaryOperatorKind Op, const Polynomial &Left,
                     const Polynomial &Right);
  Polynomial nonZero(const Polynomial &Exact);
  /// At least zero where \p E is true.
  Polynomial condition(const clang::Expr *E);

  // Calls.
  Value call(const clang::CallExpr &E);
  void construct(const Place &Where, const clang::CXXConstructExpr &E);
  Value inlineCall(const clang::FunctionDecl &Callee, const Place &Object,
                   Arguments Args, const BindingMap &Captured = BindingMap());
  /// A call that is an obstacle. Its arguments still show what the loop walks.
  Value unknownCall(clang::QualType Type, Arguments Args,
                    const llvm::Twine &Why);
  void runInitializers(const clang::CXXConstructorDecl &Constructor);
  void copyObject(const Place &To, const Place &From, clang::QualType Type);
  bool isPure(const clang::FunctionDecl &Callee) const;
  std::optional<Value> libraryFunction(const clang::CallExpr &E);
  std::optional<Value> libraryMethod(const clang::CXXMethodDecl &Method,
                                     const Place &Object, Arguments Args);
  /// The first element and the number of them, of an array or a container.
  std::optional<std::pair<Place, Polynomial>> elementsOf(const Place &Container,
                                                         clang::QualType Type);

  // Statements.
  void discard(const clang::Expr *E);
  void declare(const clang::VarDecl &Var, const clang::Expr *Init);
  void runIf(const clang::IfStmt &If);
  void runSwitch(const clang::SwitchStmt &Switch);
  void leave(const clang::Stmt &Jump);
  /// Runs \p Body, and joins the states in which it was left.
  Region within(const clang::Stmt *Source, llvm::function_ref<void()> Body);
  bool isChangedBy(const clang::Stmt *Loop, unsigned PrivateId) const;
  void blurChangesOf(const clang::Stmt *Loop, const Polynomial &Cause);

  // Loops.
  CountedLoop *countFor(const clang::ForStmt &For);
  CountedLoop *countRange(const clang::CXXForRangeStmt &For);
  /// Makes what the loop changes stand for any iteration's value.
  void enterAnyIteration(const CountedLoop &Loop);
  bool addLimits(CountedLoop &Loop, const clang::Expr *Test);
  void addStart(CountedLoop &Loop);

  // Reductions.
  bool reduce(const clang::Stmt *S);

  const clang::FunctionDecl &Function;
  clang::ASTContext &AST;
  const Variables &Vars;
  Foresight &Known;
  Vocabulary &Words;
  SymbolTable &Symbols;

  Effects *Out = nullptr;
  Occasion Now;
  bool IsReachable = true;
  Locals Values;
  /// Where the variables that are private now are, and what references name.
  BindingMap Bindings;
  Place ThisObject;
  std::vector<Region *> Regions;
  std::vector<const clang::FunctionDecl *> Callees;
  /// The innermost piece of the user's own code that is being evaluated.
  const clang::Stmt *Current = nullptr;
  unsigned Budget;
  /// The body is being run only to see what an iteration adds to variables.
  bool IsProbing = false;

  struct PrivateObject {
    const void *Creator;
    bool IsCounter = false;
    bool IsUnderConstruction = false;
    /// A stand-in for one of several lvalues, right only for a short while.
    bool IsSnapshot = false;
  };
  std::vector<PrivateObject> Privates;
};

} // namespace tma::analysis
