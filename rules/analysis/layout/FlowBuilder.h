// Adds one unit to a FlowGraph. It works from a list of what it understands: a
// value that meets anything else escapes.
#pragma once

#include "rules/advice/UserCodeVisitor.h"
#include "rules/analysis/layout/FlowGraph.h"

namespace tma::analysis {

using Flows = llvm::SmallVector<FlowId, 2>;

/// Whether this is what `void *` or a pointer to bytes points to.
bool isRaw(clang::QualType Pointee);

/// Equal in all units for one type, whatever its qualifiers and array bounds.
std::string keyOfPointee(clang::QualType Pointee);

/// What \p E is before it is converted to other types of pointer.
const clang::Expr &beforeCasts(const clang::Expr &E);

/// Whether \p Size is plainly a multiple of the size of \p Element.
bool isMultipleOf(const clang::Expr &Size, clang::QualType Element,
                  const clang::ASTContext &AST);

class FlowBuilder : public UserCodeVisitor {
public:
  FlowBuilder(const clang::ASTContext &AST, FlowGraph &Graph)
      : UserCodeVisitor(AST), Graph(Graph) {}

  bool TraverseDecl(const clang::Decl *D) override;
  bool TraverseInitListExpr(const clang::InitListExpr *List) override;
  bool VisitStmt(const clang::Stmt *S) override;
  bool VisitFunctionDecl(const clang::FunctionDecl *D) override;
  bool VisitVarDecl(const clang::VarDecl *D) override;
  bool VisitFieldDecl(const clang::FieldDecl *D) override;

protected:
  /// A pointer to \p Pointee has become the untyped pointer \p Value.
  virtual void erased(FlowId Value, clang::QualType Pointee,
                      const clang::Expr &At) = 0;
  /// The untyped pointer \p Value becomes one to \p Pointee.
  virtual void restored(FlowId Value, clang::QualType Pointee,
                        const clang::Expr &From, const clang::Expr &At) = 0;
  /// A pointer to one type becomes the pointer \p Value to another.
  virtual void punned(FlowId Value, clang::QualType From, clang::QualType To,
                      const clang::Expr &At) = 0;
  /// These give a node for the value or address, if it is to be followed.
  virtual Flows sizeOf(const clang::UnaryExprOrTypeTraitExpr &Size) = 0;
  virtual Flows addressOf(const clang::FieldDecl &Field,
                          const clang::Expr &At) = 0;

  FlowGraph &Graph;

private:
  struct Value {
    /// A pointer's or integer's value; for an lvalue, its address.
    Flows Nodes;
    /// For an lvalue, the variable or field that it is, if that is known.
    std::optional<FlowId> Slot;
  };
  using Arguments = llvm::ArrayRef<const clang::Expr *>;

  Value eval(const clang::Expr *E);
  Value evalUncached(const clang::Expr &E);
  Value evalName(const clang::ValueDecl &D, const clang::Expr &At);
  Value evalCast(const clang::CastExpr &Cast);
  Flows convert(Flows Pointer, clang::QualType From, clang::QualType To,
                const clang::Expr &Operand, const clang::Expr &At);
  Value evalUnary(const clang::UnaryOperator &E);
  Value evalBinary(const clang::BinaryOperator &E);
  Flows compute(const clang::BinaryOperator &E, const Flows &Left,
                const Flows &Right);
  Flows step(const Flows &Pointer, const clang::Expr &At);
  void initialize(clang::QualType Type, Arguments Parts,
                  const clang::FieldDecl *UnionField);
  Value evalNew(const clang::CXXNewExpr &New);

  // These are in FlowCalls.cpp.
  Value evalCall(const clang::CallExpr &Call);
  Flows call(const clang::FunctionDecl *Callee, clang::QualType Type,
             Arguments Given, const clang::Expr &At);
  void boundByExtent(const clang::Expr &Argument, Arguments Given,
                     const clang::Expr &At);
  Flows callLibrary(const clang::FunctionDecl &Callee, Arguments Given,
                    const clang::Expr &At);
  std::optional<Flows> callKnown(llvm::StringRef Name, Arguments Given,
                                 const clang::Expr &At);
  void callUnknown(const clang::FunctionDecl &Callee, Arguments Given,
                   const clang::Expr &At);
  void passToCallback(const clang::Expr &Callback, unsigned Index,
                      const Flows &Pointer, const clang::Expr &At);
  void takeAddress(const clang::FunctionDecl &Callee, const clang::Expr &At);
  /// A parameter of a function, or of all with a type; -1 is the result.
  FlowId portOf(const clang::FunctionDecl &Callee, int Index);
  FlowId portOf(clang::QualType FunctionType, int Index);

  FlowId nodeOf(const clang::ValueDecl &D);
  /// Stands for all objects of the type that are reached through pointers.
  FlowId memoryOf(clang::QualType Type);
  Flows load(const Value &Place, clang::QualType Type, const clang::Expr &At);
  void store(const Flows &New, const Value &Place, clang::QualType Type,
             const clang::Expr &At);
  /// The value of \p E, or the address if it is bound to a reference.
  Flows pass(const clang::Expr *E);
  Flows addressOf(const Value &Place, const clang::Expr &At);
  void link(const Flows &From, FlowId To, FlowEdge::Kind What = FlowEdge::Copy,
            uint32_t Call = 0);
  void use(const Flows &Values, FlowUse::Kind What, const clang::Expr &At,
           const llvm::Twine &How, uint64_t Bytes = 0, std::string Type = "");
  Flows unknown(const clang::Expr &At, const llvm::Twine &From);

  const clang::FunctionDecl *Function = nullptr;
  const clang::Stmt *Visited = nullptr;
  llvm::DenseMap<const clang::Expr *, Value> Values;
  llvm::DenseMap<const clang::Decl *, FlowId> Declared;
  llvm::DenseMap<const clang::FunctionDecl *, std::string> FunctionKeys;
  /// Calls that only report why the program is about to give up.
  llvm::DenseSet<const clang::Stmt *> LastWords;
};

} // namespace tma::analysis
