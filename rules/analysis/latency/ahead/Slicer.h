// Walks a loop's body once, as if it were that of a later iteration, and notes
// for each value which statements compute it and how far it can be trusted.
//
// The look-ahead must not do what the original might not have. So each step
// that could fault, trap or overflow needs one of three excuses:
//
//   vouched   the later iteration is sure to run and to take this very step:
//             nothing ends the loop early, the conditions on the way are
//             repeated, and no operand is stale, that is, may change till then;
//   current   the operands are invariant, and this iteration takes the step;
//   checked   a test is added, such as `k < v.size()`.
//
// The last step needs none, since a prefetch takes any address. If it has none,
// it is made in integers.
//
// Calls are walked twice. Once to explore: an address within the callee yields
// a companion function with that part of its body. And once to replay: to see
// whether the look-ahead may make the call itself, for its result.
//
// The parts: Slicer.cpp (the loop, and text), SliceStatements.cpp,
// SliceLoops.cpp, SliceExpressions.cpp, SliceMemory.cpp and SliceCalls.cpp.
#pragma once

#include "rules/analysis/latency/ahead/Slice.h"

#include "clang/AST/StmtCXX.h"

namespace tma::latency {

constexpr llvm::StringLiteral NoCursor =
    "the loop has no counter or iterator that moves towards a bound in fixed "
    "steps, so a later iteration is not known";
constexpr llvm::StringLiteral Carried =
    "each iteration gets this from the one before, so no address is known "
    "early; what helps is to follow several such chains at once, to store the "
    "elements in the order of their visits, or to make them smaller";

/// How a value changes from one iteration to the next.
enum class Motion { Still, Steady, Strided, Scattered };

/// What is known of a value, or of the address of an lvalue.
struct Fact {
  /// With the loop, and with a short loop within it.
  Motion Outer = Motion::Still, Inner = Motion::Still;
  /// The misses on the way to it.
  unsigned Level = 0;
  LineSet Needs;
  /// The anchors that were loaded from to compute it.
  std::set<unsigned> Feeds;
  /// What may give the later iteration another value than the look-ahead gets.
  const Stmt *StaleBy = nullptr;
  /// Why the look-ahead cannot compute it.
  const Stmt *UnknownAt = nullptr;
  llvm::StringRef Why;

  /// The anchor in which the address lies, and where.
  std::optional<unsigned> Anchor;
  uint64_t Offset = 0;
  /// It is of a local variable, and tells of the contents.
  bool IsPrivate = false;
  /// That variable belongs to replayed code, which may change it.
  bool IsScratch = false;

  /// Adds an operand.
  Fact &operator+=(const Fact &Other);
  Fact operator+(const Fact &Other) const { return (Fact() += *this) += Other; }
  /// For a step that makes any change of an operand one of at least \p Least.
  Fact &stir(Motion Least);
  bool isStill() const {
    return Outer == Motion::Still && Inner == Motion::Still;
  }
  static Fact unknown(const Stmt *At, llvm::StringRef Why);
};

/// The smart pointer, where a method of its base class is called.
const Expr *handleIn(const Expr *Object);
/// The elements of an array, a container, or a class of the user's whose
/// begin() and end() return its members. Null for other types.
clang::QualType elementOfRange(clang::QualType Range);

class Slicer {
public:
  Slicer(const SliceRequest &Request, Disturbance &Does, Storage &Memory,
         const MissedLines &Seen);
  Slice take();

private:
  struct Local {
    Fact Value;
    /// What the look-ahead calls it.
    std::string Name;
    /// The count of scopes when it was declared.
    unsigned Born = 0;
  };
  /// The loop, or a call within it.
  struct Activation {
    const Stmt *Text;
    analysis::SourceText Source;
    std::map<const clang::ValueDecl *, Local> Locals;
    Fact This;
    /// What it takes to get here.
    Fact Entry;
    /// The names that the look-ahead has declared, and those that it lacks.
    std::set<std::string> Taken, Hidden;
    std::vector<Fact> Results;
    const Activation *Caller = nullptr;
    const Stmt *Call = nullptr;
  };
  struct Context {
    /// Why the later iteration may not get here.
    const Stmt *Unreached = nullptr;
    /// The conditions on which it does.
    Fact Guards;
    /// This iteration is sure to get here.
    bool IsCurrent = true;
    /// Whether it does depends on what the look-ahead does not test.
    bool IsDoubtful = false;
    bool IsInInnerLoop = false;
    /// While replaying: all that the code has computed.
    Fact *Sum = nullptr;
    /// A short loop is walked several times, each for the addresses that move
    /// with it in some ways: from the first to the second.
    std::optional<std::pair<Motion, Motion>> Wanted;
  };
  struct Anchor {
    Target Place;
    Fact Address;
    bool IsWanted = true;
    /// Equal for the same cache line, given the same statements.
    std::pair<std::string, LineSet> Key;
    LineSet Guards;
  };

  /// The header of an inner loop, as the look-ahead repeats it.
  struct Pass {
    Fact Value;
    const clang::VarDecl *Var;
    std::string Name, Text;
  };

  // The loop, and text.
  void startCounted(const Course &Pace);
  void startRange(const clang::CXXForRangeStmt &For);
  std::string boundOfChain(const Chain &Rows);
  unsigned add(Line New);
  /// The text for the look-ahead. Adds to \p F what that needs.
  std::string copy(const Stmt *S, Fact &F);
  std::string copy(clang::SourceRange Range, const Stmt *Names, Fact &F,
                   analysis::Touchups Changes = {});
  std::string operand(const Expr *E, Fact &F);
  const Cursor *cursorOf(const Expr *E) const;
  bool isPastUpdate(const Expr *Use) const;
  std::string nameFor(const clang::ValueDecl &Var, bool KeepsName);
  static std::string declarationOf(const clang::VarDecl &Var,
                                   clang::QualType Type, llvm::StringRef Name);
  std::string sizeOf(const Expr *Container, Fact &F);
  std::string asSize(const Expr *Index, Fact &F);

  // Statements.
  void run(const Stmt *S);
  void runIf(const clang::IfStmt &If);
  void runLoop(const Stmt *Inner);
  bool sweep(const Stmt *Inner, bool ByLines);
  std::optional<Pass> passOf(const clang::ForStmt &For, bool ByLines);
  std::optional<Pass> passOf(const clang::CXXForRangeStmt &For);
  /// Notes why the later iteration may not get here, if there is a cause.
  void doubt(const Stmt *Cause) {
    Here.Unreached = Here.Unreached ? Here.Unreached : Cause;
  }
  /// Walks what \p Walk does as code that runs if the test comes out so.
  void under(const Expr *Test, const Fact &Value, bool Outcome,
             llvm::function_ref<void()> Walk);
  void assume(const Expr *Test, Fact Value, bool Outcome);
  void declare(const clang::VarDecl &Var, const clang::DeclStmt &Whole);
  void bind(const clang::ValueDecl &Var, Fact Value, std::string Name);
  void define(const clang::VarDecl &Var, Fact Value, const std::string &Init);
  bool assign(const Expr *E);
  void mutate(const clang::VarDecl &Var, const Stmt *By);
  std::vector<const clang::ValueDecl *> changedBy(const Stmt *S);
  void forget(const Stmt *S);
  void replay(const Stmt *S);
  Fact replayed(llvm::function_ref<Fact()> Walk);

  // Expressions.
  /// The address of an lvalue; else the value.
  Fact evaluate(const Expr *E);
  Fact read(const Expr *E);
  Fact name(const clang::DeclRefExpr &E);
  Fact cast(const clang::CastExpr &E);
  Fact unary(const clang::UnaryOperator &E);
  Fact binary(const clang::BinaryOperator &E);
  Fact arithmetic(const clang::BinaryOperator &E, const Fact &Left, Fact Right);
  Fact choice(const Expr *E, const Expr *Test, const Expr *Then,
              const Expr *Else);
  Fact store(const Expr *E, const Fact &Place, const Fact &Value);
  bool vouch(Fact &F) const;
  bool check(Fact &F, llvm::function_ref<std::string()> Test);
  /// \p F, if a step with these operands is vouched for or current.
  Fact risky(Fact F, const Stmt *At) const;
  Fact refused(Fact F, const Stmt *At) const;

  // Memory.
  Fact member(const clang::MemberExpr &E);
  Fact element(const Expr *E, const Expr *Base, const Expr *Index);
  Fact pointee(const Expr *Pointer);
  Fact objectOf(const Expr *Object);
  /// What a container knows of its elements. \p Grows: the loop appends to it.
  Fact header(const Expr *Container, bool *Grows = nullptr);
  Fact firstOf(const Expr *Range);
  Fact load(const Fact &Place, const Expr *E, const Cells &Where,
            bool *Grows = nullptr);
  bool isBehindTail(const Expr *Read, const Expr *Written, Fact &F);
  bool isBelow(const Expr *Index, const std::string &Bound) const;
  unsigned anchor(Fact Address, std::string Text, bool IsValid,
                  std::pair<std::string, LineSet> Key = {});
  void blame(const Fact &Value, const Expr *Use);
  void touch(const Fact &Place, const Expr *E);
  double weightOf(const Stmt *S) const;

  // Calls.
  Fact call(const Expr *E, const Call &Made);
  Fact invoke(const Expr *E, const clang::FunctionDecl &Callee,
              const Fact &Object, llvm::ArrayRef<Fact> Arguments);
  std::optional<Fact> libraryMethod(const Expr *E, const Call &Made);
  Fact libraryCall(const Expr *E, const Call &Made);
  /// All of an argument, with what it holds if it is a container.
  Fact contents(const Expr *E);

  const SliceRequest &Request;
  const Stmt *Loop;
  Disturbance &Does;
  Storage &Memory;
  const Program &Code;
  const MissedLines &Seen;
  const clang::ASTContext &AST;

  /// OpenMP may give its iterations to other threads.
  bool IsParallel = false;
  Course Pace;
  /// The bound of the cursor, as written, if the cursor stays below it.
  std::string Limit;
  Activation Top;
  Activation *In = &Top;
  Context Here;
  unsigned Scopes = 0;
  unsigned Budget;
  std::vector<Anchor> Anchors;
  Slice Result;
};

} // namespace tma::latency
