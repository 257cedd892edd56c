#include "rules/analysis/selects/Batch.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/selects/Facts.h"

#include "clang/AST/StmtCXX.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::selects {
namespace {

constexpr int64_t BufferBytes = 1024;
constexpr llvm::StringLiteral WayIn =
    "this may be a way into the container, which would grow late";

bool isOfThis(const Expr *E) {
  return pointerOf(E) && isa<CXXThisExpr>(bare(pointerOf(E)));
}

bool ownsElements(QualType Type) {
  return Type->isArrayType() ||
         llvm::is_contained({"vector", "basic_string", "array", "unique_ptr"},
                            containerName(Type));
}

/// Looks in a loop for whatever could tell that the container grows late.
class Witnesses {
public:
  Witnesses(llvm::ArrayRef<const Node *> Appends, QualType Kept,
            const Stmt &Loop, const Surroundings &Around)
      : Appends(Appends), Container(bare(Appends.front()->Target)), Kept(Kept),
        Loop(Loop), Around(Around),
        IsPrivate(Around.hasPrivateElements(Container)) {
    if (!isFixed(Container) || Container->getType()->isPointerType())
      block(Container, "this may be another container in each iteration");
    bool HasTry = false;
    forEachStmt(Around.Function.getBody(),
                [&](const Stmt *S) { HasTry |= isa<CXXTryStmt>(S); });
    const Changes InLoop = Around.changesOf(&Loop);
    if ((InLoop.IsOpaque || InLoop.MayFail) && (!IsPrivate || HasTry))
      block(&Loop, "this loop calls code that may look at the container, or "
                   "throw, while elements wait to be appended");
    forEachRun(&Loop, [&](const Stmt *S) { visit(S); });
  }

  std::optional<Note> Obstacle;
  /// Containers that may be the same one, and pointers that may lead into it.
  std::vector<const Expr *> Twins, Pointers;

private:
  void block(const Stmt *S, StringRef Why) {
    if (!Obstacle)
      Obstacle = noteAt(S->getSourceRange(), Why.str(), Around.AST);
  }

  /// Whether it can be named before the loop, and is the same object there.
  bool isFixed(const Expr *E) const {
    const Expr *Part = bare(E);
    while (isa<MemberExpr>(Part) && wholeOf(Part))
      Part = wholeOf(Part);
    const VarDecl *Var = variableOf(Part);
    return Around.contains(&Loop, E) &&
           (Var ? !isWithin(Var->getLocation(), &Loop,
                            Around.AST.getSourceManager())
                : isOfThis(Part));
  }

  /// Whether it cannot be the container.
  bool isApart(const Expr *Other) const {
    const auto IsObject = [](const Expr *E) {
      return rootOf(E) && !rootOf(E)->getType()->isReferenceType();
    };
    // A reference from the caller cannot name a variable of this call.
    const auto IsOlder = [&](const Expr *Given, const Expr *Own) {
      while (wholeOf(Given))
        Given = wholeOf(Given);
      return IsObject(Own) && rootOf(Own)->hasLocalStorage() &&
             rootOf(Own)->getDeclContext() == &Around.Function &&
             (isOfThis(Given) ||
              llvm::is_contained(Around.Function.parameters(), rootOf(Given)));
    };
    const auto FieldOf = [](const Expr *E) -> const ValueDecl * {
      const auto *Member = dyn_cast<MemberExpr>(E);
      return Member && !Member->getMemberDecl()->getType()->isReferenceType()
                 ? Member->getMemberDecl()
                 : nullptr;
    };
    if (FieldOf(Container) && FieldOf(Other) &&
        FieldOf(Container) != FieldOf(Other))
      return true;
    if (IsObject(Container) && IsObject(Other))
      return rootOf(Container) != rootOf(Other);
    return Around.contains(&Loop, Other) &&
           (IsOlder(Other, Container) || IsOlder(Container, Other));
  }

  /// To append to the range of a loop is undefined, so that is another one.
  bool isRange(const Expr *E) const {
    const auto *For = dyn_cast_or_null<CXXForRangeStmt>(Around.loopAround(E));
    return For && Around.contains(For, Appends.front()->Source) &&
           !Around.contains(For->getBody(), E) &&
           ownsElements(For->getRangeInit()->getType()) &&
           (!Around.contains(For->getRangeStmt(), E) ||
            E == bare(For->getRangeInit()));
  }

  void suspect(const Expr *E, std::vector<const Expr *> &Kind) {
    if (!isFixed(E))
      block(E, WayIn);
    else if (llvm::none_of(Kind, [&](auto *Old) { return isSame(Old, E); }))
      Kind.push_back(E);
  }

  void visit(const Stmt *S) {
    if (isa<ReturnStmt, GotoStmt, IndirectGotoStmt, LabelStmt>(S) &&
        Around.contains(&Loop, S))
      block(S, "this leaves the loop while elements wait to be appended");
    const auto *E = dyn_cast<Expr>(S);
    if (!E || E != bare(E) || !E->isGLValue() ||
        llvm::any_of(Appends,
                     [&](const Node *Each) { return bare(Each->Target) == E; }))
      return;
    if (isSame(E, Container))
      return block(
          E, "this uses the container while elements wait to be appended");
    if (IsPrivate || isRange(E))
      return;
    if (ASTContext::hasSameUnqualifiedType(E->getType(),
                                           Container->getType()) &&
        !isApart(E))
      suspect(E, Twins);
    const std::optional<Element> Part = elementOf(E);
    const Expr *Base = Part ? Part->Base : pointerOf(E);
    if (!Base || isOfThis(E) || ownsElements(bare(Base)->getType()) ||
        !Around.mayAlias(E->getType(), Kept))
      return;
    // A view has a length that was valid when it was made, but a pointer may
    // reach past the old end.
    if (bare(Base)->getType()->isPointerType())
      suspect(bare(Base), Pointers);
    else if (!isContiguous(bare(Base)->getType()))
      block(E, WayIn);
  }

  llvm::ArrayRef<const Node *> Appends;
  const Expr *Container;
  QualType Kept;
  const Stmt &Loop;
  const Surroundings &Around;
  const bool IsPrivate;
};

} // namespace

std::optional<Batch> batchOf(llvm::ArrayRef<const Node *> Appends,
                             const Stmt &Root, const Surroundings &Around,
                             Script &Out) {
  const Node &First = *Appends.front();
  Batch Made{First.Target, Around.loopAround(&Root)};
  Made.Element = argumentOf(
      cast<CXXMethodDecl>(cast<CallExpr>(First.Source)->getDirectCallee())
          ->getFunctionObjectParameterType());
  if (!Made.Loop || !hasDummy(Made.Element, Out.AST)) {
    Out.refuse(First.Source,
               Made.Loop ? "no buffer can be made of these elements"
                         : "to append without a branch takes a buffer around "
                           "the loop, which is in another function");
    return std::nullopt;
  }
  std::optional<Witnesses> Seen(std::in_place, Appends, Made.Element,
                                *Made.Loop, Around);
  if (Seen->Obstacle) {
    Out.Obstacle = Out.Obstacle.value_or(*Seen->Obstacle);
    return std::nullopt;
  }
  // A short inner loop would pay for a batch each time.
  while (const Stmt *Outer = Around.loopAround(Made.Loop)) {
    Witnesses Wider(Appends, Made.Element, *Outer, Around);
    if (Wider.Obstacle || !Wider.Pointers.empty())
      break;
    Seen.emplace(std::move(Wider));
    Made.Loop = Outer;
  }

  const auto Text = [&](const Expr *E) {
    const std::optional<Span> Own = Out.Text.spanOf(E->getSourceRange());
    return Own ? tight(Out.Text[*Own]) : Out.refuse(E, "this is in a macro");
  };
  const std::string Name = Text(Made.Container);
  std::vector<std::string> Tests;
  for (const Expr *Twin : Seen->Twins)
    Tests.push_back(llvm::formatv("&{0} == &{1}", Text(Twin), Name));
  for (const Expr *Pointer : Seen->Pointers) {
    // It may take steps, which stay in one array, but not be set anew.
    bool IsSet = !Facts(Around, *Made.Loop).mayRead(Pointer) ||
                 !Around.isPrivate(Pointer);
    forEachStmt(Made.Loop, [&](const Stmt *S) {
      const std::optional<Update> Change = updateOf(S);
      IsSet |= swapOf(S) || (Change && Change->Op == BO_Assign &&
                             rootOf(Change->Target) == rootOf(Pointer));
    });
    if (IsSet)
      Out.refuse(Pointer, WayIn);
    Tests.push_back(llvm::formatv(
        "(__UINTPTR_TYPE__){0} - (__UINTPTR_TYPE__){1}.data() <=\n"
        "        {1}.capacity() * sizeof {1}[0]",
        Text(Pointer), Name));
  }

  const int64_t Size =
      BufferBytes / Out.AST.getTypeSizeInChars(Made.Element).getQuantity();
  Made.Buffer = Out.freshName("batch");
  Made.Count = Out.freshName("batched");
  Made.IsGuarded = !Tests.empty();
  std::string Limit = std::to_string(Size);
  Made.Opening = llvm::formatv(
      "{0};\nunsigned long {1} = 0;",
      Out.typed(Made.Element,
                Made.Buffer + "[" + std::to_string(Size + Appends.size() - 1) +
                    "]",
                Name + "[0]"),
      Made.Count);
  if (Made.IsGuarded) {
    const std::string Chosen = Out.freshName("full");
    Made.Opening += llvm::formatv(
        "\n// A loop that reads what it appends must see it at once.\n"
        "const unsigned long {0} = {1} ? 1 : {2};",
        Chosen, llvm::join(Tests, " ||\n    "), Limit);
    Limit = Chosen;
  }
  const std::string Flush = llvm::formatv(
      "{0}.insert({0}.end(), {1}, {1} + {2});", Name, Made.Buffer, Made.Count);
  Made.Check = Out.Text.ifElse(Made.Count + " >= " + Limit,
                               Flush + "\n" + Made.Count + " = 0;", "");
  Made.Closing = Out.Text.ifElse(Made.Count + " != 0", Flush, "");
  return Made;
}

} // namespace tma::selects
