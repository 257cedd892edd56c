// The questions that decide whether a copy is needed: what an expression
// denotes, what is done with a variable, and what some code changes.
//
// The Evaluator and its Places tell elements apart by their indices, and give
// up at the first container method or string. Here all elements of a container
// are one, and the whole standard library is understood.
#pragma once

#include "rules/analysis/arrays/ArrayPlan.h"
#include "rules/analysis/copies/facts/Types.h"

namespace tma::copies {

using clang::FunctionDecl;
using clang::VarDecl;

/// An object, as a way from a root to it.
struct Place {
  enum RootKind {
    Temporary,
    Variable,
    /// What a parameter or `this` refers to, which is older than the call.
    Parameter,
    /// Behind an address that was read from memory.
    Loaded,
    Unknown
  };
  struct Step {
    /// Empty for an element or a base class.
    llvm::StringRef Field;
    QualType Type;
    /// An alias for it was made earlier, and a swap or a move may have given it
    /// to another container since.
    bool MayHaveMoved = false;
    bool operator==(const Step &) const = default;
  };
  RootKind Root = Unknown;
  /// The variable or parameter; for `this`, the method.
  const clang::ValueDecl *Holder = nullptr;
  /// Null for memory of any type.
  QualType RootType;
  llvm::SmallVector<Step, 3> Steps;

  QualType type() const { return Steps.empty() ? RootType : Steps.back().Type; }
  Place operator/(Step Next) const;
  /// Stands for the size of a container, apart from its elements.
  Place extent(const clang::ASTContext &AST) const {
    return *this / Step{"size()", AST.NullPtrTy};
  }
  /// The automatic variable that it lies in; else null.
  const VarDecl *local() const;
  bool operator==(const Place &) const = default;
};

struct Effects {
  struct Write {
    Place Where;
    /// In the code that was asked about, so for a callee's write, the call.
    const Stmt *At;
  };
  std::vector<Write> Writes;
  /// A throw, or a call that may not return.
  const Stmt *Failure = nullptr;
  /// The user's functions that may run.
  llvm::SetVector<const FunctionDecl *> Callees;

  /// A call of unknown code, or something that lets another thread go on.
  const Stmt *opaque() const;
};

/// What happens to an object and its parts, also by way of references, pointers
/// and iterators, and in callees. Each member is the first place where it does.
struct Uses {
  const Stmt *Write = nullptr;
  /// It is moved from, swapped or returned.
  const Stmt *Handover = nullptr;
  /// A pointer, an iterator, a view or a local reference is made.
  const Stmt *Alias = nullptr;
  /// An address goes where it cannot be followed, or is compared.
  const Stmt *Escape = nullptr;
  /// A lambda or a parallel region names it.
  const Stmt *Capture = nullptr;
  const Stmt *Capacity = nullptr;
  /// Its elements are gone through, or it is copied.
  const Stmt *Order = nullptr;
  /// This would not compile if it were const, or would call something else.
  const Stmt *NonConst = nullptr;
  /// Of the object itself and of its aliases.
  std::vector<const Expr *> Mentions;
};

class Survey {
public:
  /// Unless \p LooksFurther, it does without what other units could tell.
  Survey(arrays::Workspace &All, bool LooksFurther);

  const arrays::Program &Code;
  const bool LooksFurther;
  TypeNames Types;

  /// Of a variable, or of `this` in a method.
  llvm::ArrayRef<const Expr *> mentionsOf(const clang::Decl *D) const;
  /// Its declaration, or its range-based loop. Null for a parameter.
  const Stmt *statementOf(const VarDecl *Var) const {
    return Declarations.lookup(Var);
  }
  /// Whether \p Var is automatic, and lives only within \p Outer.
  bool isDeclaredIn(const VarDecl *Var, const Stmt *Outer) const;
  /// A use of one of the library's methods on a type that passes the test.
  const Stmt *findCall(std::initializer_list<llvm::StringRef> Names,
                       llvm::function_ref<bool(QualType)> Test) const;

  /// Whether it is the library's, or made up by the compiler.
  static bool isModelled(const Call &Made);
  /// The bodies that a call of the user's function may run. Empty if unknown.
  std::vector<const FunctionDecl *> bodiesOf(const FunctionDecl &Callee) const;
  /// Every declaration of a virtual function, and of those that share a slot
  /// with it. For any other, its own.
  std::vector<const FunctionDecl *> familyOf(const FunctionDecl &F) const;
  /// The user's functions that a modelled call may run.
  std::vector<const FunctionDecl *> callbacksOf(const Call &Made);
  /// Nothing if there may be others.
  std::optional<llvm::ArrayRef<const Expr *>> callsOf(const FunctionDecl &F);

  Place placeOf(const Expr *E);
  /// What a handle leads to.
  Place targetOf(const Expr *Handle);
  /// A place of \p Callee, in the terms of one of its calls.
  Place atCall(const Place &Where, const FunctionDecl &Callee,
               const Call &Made);
  /// Whether a write of \p Written may change, move or destroy \p Watched.
  bool mayOverlap(const Place &Written, const Place &Watched,
                  unsigned Depth = 0);

  /// Without those of \p Skipped.
  Effects effectsOf(llvm::ArrayRef<const Stmt *> Region,
                    const Stmt *Skipped = nullptr);
  Effects effectsOf(const FunctionDecl &Definition);
  const Stmt *firstChange(const Effects &Of, const Place &Watched);

  const Uses &usesOf(const VarDecl &Var);
  /// Of the object that one expression gives.
  Uses usesOf(const Expr &Object);

  /// The functions whose calls were taken to be all that there are.
  llvm::SetVector<const FunctionDecl *> Trusted;

private:
  class EffectSearch;
  Place placeOf(const clang::ValueDecl &Named);
  Place resultOf(const Expr *E, const Call &Made);
  Place aliased(Place Where);
  bool mayLieIn(const Place &Inner, const Place &Outer);
  bool mayBeSame(Place A, Place B);
  bool mayReach(const Place &Vague, const Place &Other);

  arrays::Workspace &All;
  bool IsStrict = true;
  llvm::DenseMap<const clang::Decl *, std::vector<const Expr *>> Mentions;
  llvm::DenseMap<const VarDecl *, const Stmt *> Declarations;
  /// The types of all that is moved or swapped anywhere.
  std::vector<QualType> Moved;
  std::map<const FunctionDecl *, std::vector<const FunctionDecl *>> Callbacks;
  std::map<const VarDecl *, Uses> UsesOfVariables;
  std::map<const FunctionDecl *, Effects> Summaries;
  unsigned Nesting = 0;
};

/// The method whose `this` is meant in \p Function, which may be a lambda.
const FunctionDecl *ownerOfThis(const FunctionDecl *Function);

/// Whether it is a lambda that is converted to a pointer to a function.
bool decaysToPointer(const FunctionDecl &Function);

} // namespace tma::copies
