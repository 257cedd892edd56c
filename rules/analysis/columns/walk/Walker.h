// Reads one unit for all that it does with arrays of the record.
//
// The record itself stays as it is, so lone objects need no thought. What holds
// or refers to elements of an array is replaced by something that means the
// same: a vector by a struct of vectors, a pointer by a struct of pointers, a
// reference by a struct of references. Lifetimes, aliasing and the order of
// evaluation then carry over by construction. Where it can be shown to be the
// same, plainer text is written instead, such as `Ps.X[I]`.
//
// Nothing is taken on trust: code that understands a use of an element or of a
// pointer *accepts* it, and each use that is left over is a blocker.
#pragma once

#include "rules/advice/Site.h"
#include "rules/analysis/columns/walk/Scribe.h"

#include "clang/AST/StmtCXX.h"

namespace tma::analysis::columns {

class Reach;

/// The parts of the user's code in a unit, with its instantiations.
struct Inventory {
  explicit Inventory(const clang::ASTContext &AST);

  std::vector<const clang::DeclaratorDecl *> Declarations;
  std::vector<const clang::NamedDecl *> TypeDeclarations;
  std::vector<std::pair<clang::TypeLoc, const clang::DeclContext *>> Types;
};

class Walker : Scribe {
public:
  Walker(clang::ASTContext &AST, const Subject &Record, const Shape &Form,
         Facts &Known);

  /// \p Hot are the loops, or calls of algorithms, that the change is for.
  void run(llvm::ArrayRef<const Site *> Hot, const UnitContext &Unit);

private:
  using Expr = clang::Expr;
  using Arguments = llvm::ArrayRef<const Expr *>;

  /// An element as an array and an index.
  struct Position {
    const Expr *Array = nullptr;
    Code Index = "0";
    /// Null if the index is not written out.
    const Expr *IndexAsWritten = nullptr;
    bool IsChecked = false;
    /// The nodes that it stands for.
    std::vector<const Expr *> Covers;
  };

  // Walker.cpp
  void enter(const clang::DeclContext *Inner);
  void walkDeclaration(const clang::DeclaratorDecl &D);
  void walk(const clang::Stmt *S);
  void visit(const Expr *E);
  void accept(const Expr *E) { Accepted.insert(bare(E)); }
  /// The parent's rewrite leaves nothing for it to do.
  void cover(const Expr *E);
  void blockLeftovers();
  const clang::Stmt *consumerOf(const clang::Stmt *S) const;
  bool isDiscarded(const Expr *E) const;
  bool isTested(const Expr *E) const;
  bool isReadOnly(const Expr *E) const;
  bool isPure(const Expr *E) const;
  /// \p New in parentheses, if it is to stand where \p E needs them.
  Code loose(const Expr *E, const Code &New) const;

  // HotCode.cpp
  void findHotCode(const clang::Stmt *S);
  void findViews();
  void plantSeeds(const clang::Stmt *Hot);
  bool isMereCopy(const clang::VarDecl &Copy, const clang::Stmt *Within) const;

  // Declarations.cpp
  struct Declarator;
  std::optional<Declarator> declaratorOf(const clang::DeclaratorDecl &D);
  void retypeHandle(const clang::DeclaratorDecl &D, clang::TypeLoc Type,
                    Declarator &Result);
  void retypeArray(const clang::DeclaratorDecl &D, clang::TypeLoc Type,
                   Declarator &Result);
  void retype(llvm::ArrayRef<Declarator> Together);
  void retypeAll(llvm::ArrayRef<const clang::DeclaratorDecl *> All);

  // Types.cpp
  bool isOnlyDeduced(const clang::TypeSourceInfo &Element) const;
  void visitType(clang::TypeLoc Type);
  void visitDeducedType(const clang::TypeSourceInfo *Written,
                        clang::QualType Type);
  void visitTypeDeclaration(const clang::NamedDecl &D);
  Code qualified(Part Which) const;
  std::string qualifier() const;
  void initialiseLocal(const clang::VarDecl &Variable);
  void initialiseFields(const clang::CXXConstructorDecl &Constructor);

  // Bindings.cpp
  void bind(const clang::ValueDecl &Target, const Expr *Value);
  void bindReference(const clang::ValueDecl &Target, const Expr *Value);
  void bindPointer(const Slot &Target, clang::QualType Type, const Expr *Value);
  void bindArray(const Slot &Target, const Expr *Value);
  void bindArguments(const clang::FunctionDecl &Callee, Arguments Values);
  void visitInitList(const clang::InitListExpr &List);
  void visitLambda(const clang::LambdaExpr &Lambda);

  // Signatures.cpp
  bool takesStandIns(const clang::FunctionDecl &Callee) const;
  bool toleratesCopies(const clang::FunctionDecl &Callee) const;
  std::vector<Slot> signatureOf(const clang::FunctionDecl &Function) const;
  void visitFunctionAddress(const Expr &Name,
                            const clang::FunctionDecl &Function);
  void visitIndirectCall(const clang::CallExpr &Call);
  void checkOverloads(const clang::FunctionDecl &Function);
  void checkFunction(const clang::FunctionDecl &Function);

  // Elements.cpp
  std::optional<Position> positionOf(const Expr *Element);
  std::optional<Position> positionBehind(const Expr *Pointer);
  void cover(const Position &At);
  Part ownerOf(const Expr *Array) const;
  Part ownerOf(clang::QualType Type) const;
  Code holderOf(const Position &At);
  Code undecayed(const Expr *Array);
  Part standInFor(const Expr *Element) const;
  Code fieldAt(const Position &At, llvm::StringRef Field);
  Code pointerTo(const Position &At, bool IsConst);
  void needStandIn(const Expr *Element, const Expr *Array,
                   llvm::StringRef Member);
  void visitField(const clang::MemberExpr &Member);
  void visitElement(const Expr *E);
  void gather(const Expr *Value);
  void scatter(const Expr *Assignment, const Expr *Target, const Expr *Value);
  void visitAddress(const clang::UnaryOperator &Address);

  // Pointers.cpp
  void visitPointerOperator(const Expr *E, llvm::StringRef Operator,
                            const Expr *Left, const Expr *Right);
  void visitComparison(const Expr *E, llvm::StringRef Operator,
                       const Expr *Left, const Expr *Right);
  void visitArithmeticInC(const Expr *E, llvm::StringRef Operator,
                          const Expr *Pointer, const Expr *Amount);
  void visitChoice(const clang::ConditionalOperator &Choice);
  void visitDecay(const clang::CastExpr &Decay);
  void visitQualifyingCast(const clang::CastExpr &Cast);
  void visitTest(const Expr *Pointer);

  // Memory.cpp
  std::optional<Code> countIn(const Expr *Bytes);
  std::optional<Code> lengthOf(const Expr *Array);
  const Expr *pointerIn(const Expr *Argument) const;
  void replaceWhole(const Slot &If, const Expr *E, const Code &New);
  bool visitMemoryCall(const clang::CallExpr &Call);
  void checkComparison(const Slot &Of, const Expr *Callback);
  void vouchForComparison(const clang::FunctionDecl &Function);
  void visitSize(const clang::UnaryExprOrTypeTraitExpr &Size);
  bool visitLength(const clang::BinaryOperator &Quotient);

  // Allocation.cpp
  bool visitAllocation(const clang::CastExpr &Cast);
  bool visitOwnAllocation(const clang::CastExpr &Cast,
                          const clang::CallExpr &Call);
  void vouchForAllocator(const clang::FunctionDecl &Function);
  bool visitAlignedAllocation(const clang::CallExpr &Call);
  void visitNew(const clang::CXXNewExpr &New);
  void visitDelete(const clang::CXXDeleteExpr &Delete);

  // Library.cpp
  void visitCall(const clang::CallExpr &Call);
  void visitConstruction(const clang::CXXConstructExpr &Made);
  void visitVectorConstruction(const clang::CXXConstructExpr &Made);
  void visitViewConstruction(const clang::CXXConstructExpr &Made);
  void visitContainerCall(const clang::CallExpr *Call, const Expr *Container,
                          llvm::StringRef Name, Arguments Values);
  bool visitVectorChange(const clang::CallExpr &Call, const Expr *Container,
                         llvm::StringRef Name, Arguments Values);
  bool visitSwap(const clang::CallExpr &Call);
  void bindThreadArguments(Arguments Values);
  void visitLibraryCall(const Expr *Call, const clang::FunctionDecl &Callee,
                        Arguments Values);

  // Algorithms.cpp
  bool narrowToConst(const clang::CallExpr &Call);
  bool visitAlgorithm(const clang::CallExpr &Call);
  void acceptName(const Expr *Callable, const clang::FunctionDecl &Target);
  bool visitCallback(const Slot &Range, const Expr *Callback);
  bool runOnRows(const Expr *Statement);
  bool isSelfContained(const Expr *Statement, Arguments Mentions) const;

  // Indices.cpp
  bool isStable(const Expr *Array, const Reach &During) const;
  bool isUnchanged(const Expr *Variable, const Reach &During) const;
  bool canBeIndex(const clang::VarDecl &Variable, const Position &At,
                  llvm::ArrayRef<const clang::Stmt *> Within) const;
  bool turnIntoIndex(const clang::VarDecl &Variable,
                     const clang::DeclStmt &Declaration);
  bool turnIntoCountedLoop(const clang::CXXForRangeStmt &Loop);
  void walkRangeFor(const clang::CXXForRangeStmt &Loop);
  void copyInLoop(const clang::CXXForRangeStmt &Loop, const Slot &Of,
                  const Expr *Item);
  /// Empty if a new local of that name would clash or hide something.
  std::string localName(llvm::StringRef Wanted, const clang::Stmt *Where) const;

  // Vectorising.cpp
  bool carriesNothing(const Expr *Use, const clang::ValueDecl &Named) const;
  bool hasIndependentPasses(const clang::Stmt *Loop);
  std::string hoistColumns(const clang::Stmt *Loop, const Reach &During);
  void helpVectoriser(const clang::Stmt *Loop, bool IsForGcc);

  // Methods.cpp
  bool isSelfReliant(const clang::CXXMethodDecl &Member) const;
  void visitMethodCall(const clang::CXXMemberCallExpr &Call);
  void moveMethod(const clang::CXXMethodDecl &Moving);
  void qualifyMember(const clang::NamedDecl &Member, clang::SourceLocation Use);
  bool isMovable(const clang::FunctionDecl *Function) const;

  // Exposure.cpp
  Slot partOf(const Expr *Object) const;
  void confine(const Expr *Pointer, const Slot &Of, const Expr *Field);
  void checkPartAccess(const Expr *E);
  std::vector<Slot> slotsHeldBy(clang::QualType Type) const;
  void checkHolderAccess(const Expr *E);

  const Shape &Form;

  llvm::DenseMap<const clang::Stmt *, const clang::Stmt *> Parents;
  /// What each pass of a hot loop runs.
  llvm::DenseSet<const clang::Stmt *> HotCode;
  /// What may run in any loop that takes time.
  llvm::DenseSet<const clang::Stmt *> WarmCode;
  llvm::DenseMap<const clang::ValueDecl *, Position> Indexed;
  llvm::DenseMap<const clang::Stmt *, std::string> NewLocals;
  std::vector<std::pair<const Expr *, Slot>> Uses;
  llvm::DenseSet<const Expr *> Accepted, Covered;
  /// Those with a slot of their own whose origin is understood.
  llvm::DenseSet<const Expr *> Explained;
  /// Replaced, with all that is in them.
  llvm::DenseSet<const clang::Stmt *> Skipped;
  /// The specifiers of the declarations, which visitType() leaves alone.
  llvm::DenseSet<clang::SourceLocation> Claimed;
};

/// Null unless it is a sizeof, casts and parentheses aside.
const clang::UnaryExprOrTypeTraitExpr *asSizeof(const clang::Expr *E);

/// Whether the standard library lets a function of this name keep or change
/// nothing but the elements that it is given a range of.
bool isAlgorithm(llvm::StringRef Name);

} // namespace tma::analysis::columns
