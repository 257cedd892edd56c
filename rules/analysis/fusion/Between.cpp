// A statement between two loops moves ahead of those before it, or else behind
// those after it.
#include "rules/analysis/fusion/Fusion.h"

#include "rules/analysis/nest/Names.h"

using namespace clang;

namespace tma::fusion {
namespace {

struct Item {
  const Stmt *Source;
  std::vector<Access> Accesses;
};

/// The `n` and the `0` of `std::vector<int> v(n, 0)`. Making such a vector has
/// no effect but that it may find no memory.
std::optional<std::vector<const Expr *>> sizesOfNewVector(const Stmt *S) {
  std::vector<const Expr *> Sizes;
  for (const VarDecl *Var : declaredBy(S)) {
    const auto *Built = dyn_cast_or_null<CXXConstructExpr>(
        Var && Var->hasLocalStorage() && Var->hasInit()
            ? Var->getInit()->IgnoreImplicit()
            : nullptr);
    if (!Built || containerName(Var->getType()) != "vector")
      return std::nullopt;
    const TemplateArgumentList &Types =
        cast<ClassTemplateSpecializationDecl>(
            Var->getType()->getAsCXXRecordDecl())
            ->getTemplateArgs();
    if (!Types[0].getAsType()->isArithmeticType() ||
        containerName(Types[1].getAsType()) != "allocator")
      return std::nullopt;
    for (const Expr *Argument : Built->arguments())
      if (Argument->getType()->isArithmeticType())
        Sizes.push_back(Argument);
      else if (!Argument->isDefaultArgument())
        return std::nullopt;
  }
  return isa<DeclStmt>(S) ? std::optional(Sizes) : std::nullopt;
}

llvm::Expected<Item> itemOf(const Stmt *S, const LoopNest &Nest,
                            Vocabulary &Words) {
  Foresight Known;
  Effects Done;
  untilSettled(Known, [&] {
    Done = {};
    Evaluator Code(*Nest.Where.Function, Nest.Vars, Known, Words);
    Code.recordInto(Done);
    const auto Sizes = sizesOfNewVector(S);
    if (!Sizes)
      return Code.run(S);
    for (const Expr *Size : *Sizes) {
      Code.run(Size);
      // One that is passed by reference is read by the constructor.
      if (const Place Where = Done.Evaluated.lookup(Size).Gives.Target;
          Size->isGLValue() && Where.Root != Place::Private)
        Done.Accesses.push_back({.Where = Where, .Source = Size});
    }
  });
  if (!Done.Obstacles.empty())
    return llvm::make_error<Refusal>(Done.Obstacles.front());
  if (!Done.Failures.empty() || Known.ResizesVector)
    return Nest.refuse(S, "this may fail or resize a vector, so it must stay "
                          "between the loops");
  return Item{S, std::move(Done.Accesses)};
}

/// Whether \p A changes or declares something that \p B uses.
bool affects(const Item &A, const Item &B, const LoopNest &Nest,
             const SourceText &Text) {
  const VarSet Named = namedIn(B.Source);
  // A counter or a temporary leaves no accesses.
  if (llvm::any_of(assignedIn(A.Source),
                   [&](const VarDecl *Var) { return Named.contains(Var); }))
    return true;
  for (const VarDecl *Var : declaredBy(A.Source))
    if (!Var || Named.contains(Var) ||
        llvm::any_of(Named,
                     [&](const VarDecl *Other) {
                       return Other->getDeclName() == Var->getDeclName();
                     }) ||
        llvm::any_of(Text.identifiersIn(*Text.statement(B.Source)),
                     [&](Span Word) { return Text[Word] == Var->getName(); }))
      return true;
  return llvm::any_of(A.Accesses, [&](const Access &Write) {
    return Write.Writes && llvm::any_of(B.Accesses, [&](const Access &Other) {
             return Nest.Aliases.relate(Write.Where, Other.Where).Kind !=
                    Relation::Disjoint;
           });
  });
}

} // namespace

llvm::Error placeStatements(llvm::ArrayRef<const Stmt *> Statements,
                            const LoopNest &Nest, const SourceText &Text,
                            Plan &Result) {
  Vocabulary Words(Nest.AST);
  std::vector<Item> Items;
  for (const Stmt *S : Statements) {
    Item &Added = Items.emplace_back(Item{S});
    if (const Node *Loop = Nest.find(S)) {
      for (const Node &N : Nest.nodes())
        if (N.isWithin(*Loop))
          llvm::append_range(Added.Accesses, N.Does.Accesses);
    } else if (llvm::Error Refused = itemOf(S, Nest, Words).moveInto(Added)) {
      return Refused;
    }
  }
  for (const auto &[Index, Each] : llvm::enumerate(Items)) {
    if (Nest.find(Each.Source))
      continue;
    const auto Blocks = [&](const Item &Other) {
      return (Nest.find(Other.Source) ||
              llvm::is_contained(Result.After, Other.Source)) &&
             (affects(Each, Other, Nest, Text) ||
              affects(Other, Each, Nest, Text));
    };
    if (llvm::none_of(llvm::ArrayRef(Items).take_front(Index), Blocks))
      Result.Before.push_back(Each.Source);
    else if (llvm::none_of(llvm::drop_begin(Items, Index), Blocks))
      Result.After.push_back(Each.Source);
    else
      return llvm::make_error<Pointless>();
  }
  return llvm::Error::success();
}

} // namespace tma::fusion
