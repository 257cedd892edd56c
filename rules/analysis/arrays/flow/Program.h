// An index of the user's code in several units at once: what lies around each
// statement, who names each declaration, and who calls each function.
#pragma once

#include "rules/advice/Finding.h"

#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/SetVector.h"

#include <deque>
#include <map>
#include <set>

namespace tma::arrays {

using clang::Expr;
using clang::Stmt;

/// A variable, parameter, field or function, in all units.
struct Entity {
  std::vector<const clang::ValueDecl *> Declarations;
  /// For a function, only those that do not call it.
  std::vector<const Expr *> Mentions;
  /// What it starts with. For a function, what it returns; for a parameter,
  /// the arguments.
  std::vector<const Expr *> Initializers;
  std::vector<const Expr *> Calls;
  const clang::FunctionDecl *Definition = nullptr;
  /// The library or the compiler calls it, or a virtual call may.
  bool HasUnseenCallers = false;

  const clang::ValueDecl &decl() const { return *Declarations.front(); }
  std::string name() const { return decl().getNameAsString(); }
};

/// Sets of these keep their order, so that results do not depend on addresses.
using Entities = llvm::SetVector<const Entity *>;

class Program {
public:
  /// The AST must outlive this.
  void add(clang::ASTContext &AST);

  const Entity &entity(const clang::ValueDecl *D) const;
  /// What a name or a member access refers to; else null.
  const Entity *named(const Expr *E) const;
  /// Those with the same text: other instantiations, and copies in other units.
  Entities twinsOf(const Entity &Of) const;

  /// Null at the top of a function or of an initialiser outside one.
  const Stmt *parentOf(const Stmt *S) const { return Info.lookup(S).Parent; }
  /// Null outside functions.
  const clang::FunctionDecl *functionOf(const Stmt *S) const {
    return Info.lookup(S).Function;
  }
  /// The entity that has \p E among its initializers; else null.
  const Entity *initializedBy(const Expr *E) const {
    return Info.lookup(E).Initializes;
  }
  clang::ASTContext &contextOf(const Stmt *S) const {
    return *Info.lookup(S).AST;
  }
  bool knows(const Stmt *S) const { return Info.contains(S); }
  /// Whether \p Outer is \p S or lies around it.
  bool encloses(const Stmt *Outer, const Stmt *S) const;
  /// The innermost one that repeats \p S; else null.
  const Stmt *loopAround(const Stmt *S) const;
  /// Calls \p Visit for \p Root and all in it. A lambda has no body here.
  void forEach(const Stmt *Root,
               llvm::function_ref<void(const Stmt *)> Visit) const;
  llvm::ArrayRef<const Stmt *> childrenOf(const Stmt *S) const;
  /// Those whose type is written with this size; see dimensionsOf().
  Entities sizedBy(const Expr *Size) const;
  /// Every statement of every unit.
  llvm::ArrayRef<const Stmt *> statements() const { return All; }

  /// Whether \p S is in a template, not in an instantiation.
  bool isPattern(const Stmt *S) const { return Info.lookup(S).IsPattern; }
  /// Whether it is, and an instantiation speaks for it.
  bool isInstantiated(const Stmt *S) const;

  /// The body that a call or a construction runs, if that is the user's and
  /// there is no doubt which.
  const clang::FunctionDecl *definitionOf(const Expr *Call) const;
  /// Whether something other than its Calls can run a function.
  bool isOpen(const Entity &Function) const;

  Note noteAt(const Stmt *S, const llvm::Twine &Message) const;

  /// The names of what was looked up and may be used in other units.
  std::vector<std::string> namesAsked() const {
    return {Asked.begin(), Asked.end()};
  }

private:
  class Indexer;
  struct Surroundings {
    const Stmt *Parent = nullptr;
    const clang::FunctionDecl *Function = nullptr;
    const Entity *Initializes = nullptr;
    clang::ASTContext *AST = nullptr;
    bool IsPattern = false;
  };
  Entity &intern(const clang::ValueDecl *D) const;
  void ask(const Entity &About) const;

  llvm::DenseMap<const Stmt *, Surroundings> Info;
  llvm::DenseMap<const Stmt *, llvm::SmallVector<const Stmt *, 2>> Children;
  std::vector<const Stmt *> All;
  std::set<std::string> InstantiatedBodies;
  mutable std::deque<Entity> Storage;
  mutable llvm::DenseMap<const clang::Decl *, Entity *> ByDecl;
  mutable std::map<std::string, Entity *> ByKey;
  mutable std::map<std::string, Entities> ByText;
  mutable std::set<std::string> Asked;
};

/// A call or a construction, with the object apart from the arguments.
struct Call {
  /// Null in a template, and for a call through a pointer.
  const clang::FunctionDecl *Callee = nullptr;
  /// "size", or "[]" for an operator; empty for a constructor.
  std::string Name;
  const Expr *Object = nullptr;
  llvm::SmallVector<const Expr *, 4> Arguments;
  /// Declared in a system header, or by the compiler.
  bool IsLibrary = false;

  /// Nothing if \p S is no call.
  static std::optional<Call> of(const Stmt *S);
  bool is(std::initializer_list<llvm::StringRef> Names) const {
    return IsLibrary && llvm::is_contained(Names, Name);
  }
  /// Without those that the caller left out.
  size_t written() const;
};

/// The function that declares it, OpenMP regions aside; else null.
const clang::FunctionDecl *functionOf(const clang::Decl &D);

/// Without parentheses, implicit conversions and temporaries.
const Expr *bare(const Expr *E);

/// The sizes that a type is written with, outermost first, through pointers,
/// aliases and std::array. One that is left out, as in `[]` or `*`, is null.
llvm::SmallVector<const Expr *, 2> dimensionsOf(clang::TypeLoc Written);
llvm::SmallVector<const Expr *, 2> dimensionsOf(const clang::ValueDecl &Value);

/// The same for every instantiation of the text at \p Loc, in every unit.
std::string textKeyOf(clang::SourceLocation Loc, const clang::ASTContext &AST);

} // namespace tma::arrays
