#include "rules/analysis/nest/LoopNest.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/nest/Surroundings.h"

using namespace clang;

namespace tma::analysis {
namespace {

/// An unsigned offset may stand for a negative one, but a stride does not.
Conjunction unsignedStrides(const std::deque<Node> &Nodes) {
  Conjunction Strides;
  for (const Node &N : Nodes)
    for (const Access &A : N.Does.Accesses)
      for (const Step &S : A.Where.Steps)
        for (const auto &[Product, Factor] : S.Index.terms())
          for (const Symbol *Stride : Product)
            if (Product.size() > 1 && !Stride->Varies &&
                Stride->Kind == Symbol::Stored &&
                Stride->Type->isUnsignedIntegerType() &&
                !llvm::is_contained(Strides, Polynomial::of(Stride)))
              Strides.push_back(Polynomial::of(Stride));
  return Strides;
}

} // namespace

LoopNest::LoopNest(const Site &Root, const Variables &Vars,
                   const UnitContext &Unit,
                   llvm::ArrayRef<const Stmt *> Skipped)
    : Where(Root), AST(Unit.AST), Vars(Vars),
      Aliases(AST, Vars, Unit.Opts.StrictAliasing),
      FusesFreely(Unit.FusesFreely), Skipped(Skipped) {
  untilSettled(Known, [&] {
    Nodes.clear();
    Words = std::make_unique<Vocabulary>(AST);
    Evaluator Code(*Root.Function, Vars, Known, *Words);
    add(Root.Node, nullptr, Code);
  });
  Solve = std::make_unique<Solver>(Words->Symbols,
                                   factsAround(Root, Vars, Aliases, *Words) +
                                       unsignedStrides(Nodes));
}

const Node &LoopNest::add(const Stmt *Source, const Node *Parent,
                          Evaluator &Code) {
  Node &Added = Nodes.emplace_back(
      Node{.Source = Source, .Parent = Parent, .When = Code.now()});
  Code.recordInto(Added.Does);
  const Stmt *Body = bodyOf(Source);
  if (!Parent && isa<CompoundStmt>(Source)) {
    for (const Stmt *Child : Source->children())
      Added.Children.push_back(&add(Child, &Added, Code));
    return Added;
  }
  if (!Body) {
    if (!llvm::is_contained(Skipped, Source))
      Code.run(Source);
    return Added;
  }
  Code.runLoop(Source, [&](const CountedLoop *Loop) {
    if (!Loop)
      return Code.run(Body);
    Added.Loop = Loop;
    Added.Temporaries = Code.temporariesOf(Source);
    if (const auto *Block = dyn_cast<CompoundStmt>(Body))
      for (const Stmt *Child : Block->body())
        Added.Children.push_back(&add(Child, &Added, Code));
    else
      Added.Children.push_back(&add(Body, &Added, Code));
  });
  return Added;
}

const Node *LoopNest::find(const Stmt *Source) const {
  const auto Found = std::ranges::find(Nodes, Source, &Node::Source);
  return Found == Nodes.end() ? nullptr : &*Found;
}

bool LoopNest::isConstexpr() const {
  // Any lambda counts as constexpr if it can, so only the function around says.
  const auto *Named =
      dyn_cast_or_null<FunctionDecl>(Where.Function->getNonClosureContext());
  return Named && Named->isConstexprSpecified();
}

bool LoopNest::isDeclaredInside(const Decl *D) const {
  return isWithin(D->getLocation(), root().Source, AST.getSourceManager());
}

const Origin *LoopNest::originOf(const Symbol *S) const {
  const auto Found = Words->Origins.find(S);
  return Found == Words->Origins.end() ? nullptr : &Found->second;
}

llvm::Error LoopNest::refuse(const Stmt *At, const llvm::Twine &Reason) const {
  return llvm::make_error<Refusal>(
      noteAt(At->getSourceRange(), Reason.str(), AST));
}

} // namespace tma::analysis
