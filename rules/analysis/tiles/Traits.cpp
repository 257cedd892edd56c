#include "rules/analysis/tiles/Traits.h"

#include "rules/analysis/nest/Names.h"

using namespace clang;

namespace tma::analysis {
namespace {

// A loop this short is unrolled by the compiler, and belongs to the body.
constexpr double ShortTrips = 16;
// The modelled share of a loop's time from which a chain is worth breaking.
constexpr double ChainShare = 0.3;

/// An element of an array, and no part of the way to one.
bool isData(const Place &Where) {
  return Where.varies() &&
         (Where.type()->isArithmeticType() ||
          (Where.type()->isRecordType() &&
           llvm::is_contained({"", "complex"}, containerName(Where.type()))));
}

} // namespace

bool Traits::isLong(const Node &N) const {
  return N.Loop && Model.trips(*N.Loop) > ShortTrips;
}

bool Traits::isLeaf(const Node &N) const {
  return isLong(N) && llvm::none_of(Nest.nodes(), [&](const Node &Inner) {
           return &Inner != &N && Inner.isWithin(N) && isLong(Inner);
         });
}

bool Traits::anyIn(const Node &Part,
                   llvm::function_ref<bool(const Access &)> Test) const {
  return llvm::any_of(Nest.nodes(), [&](const Node &N) {
    return N.isWithin(Part) &&
           llvm::any_of(N.Does.Accesses, [&](const Access &A) {
             return isData(A.Where) && Test(A);
           });
  });
}

double Traits::stride(const Access &A, const Node &Loop) const {
  return Model.stride(A.Where, *Loop.Loop);
}

bool Traits::jumps(const Access &A, const Node &Loop) const {
  return stride(A, Loop) >= CacheLineBytes;
}

bool Traits::moves(const Node &Leaf, const Node &Loop) const {
  return anyIn(Leaf,
               [&](const Access &A) {
                 return stride(A, Loop) > 0 && stride(A, Leaf) > 0;
               }) ||
         (Leaf.Parent != &Loop && anyIn(Leaf, [&](const Access &A) {
            return stride(A, Loop) > 0 && stride(A, *Leaf.Parent) > 0;
          }));
}

bool Traits::carries(const Node &Leaf, bool OnlyFloats) const {
  return llvm::any_of(sharedBy(Leaf), [&](const VarDecl *Var) {
    return Nest.Known.Changed.contains({Leaf.Source, Var}) &&
           (Var->getType()->isFloatingType() ||
            Var->getType()->isRecordType() ||
            (!OnlyFloats && Var->getType()->isIntegerType()));
  });
}

bool Traits::reduces(const Node &Leaf, const Node &Loop) const {
  return (&Loop == &Leaf && carries(Leaf, false)) ||
         anyIn(Leaf, [&](const Access &A) {
           return A.Writes && stride(A, Loop) == 0;
         });
}

bool Traits::recurs(const Node &Leaf, const Node &Along) const {
  const CountedLoop &Loop = *Along.Loop;
  return anyIn(Leaf, [&](const Access &Write) {
    Place Last = Write.Where;
    for (Step &S : Last.Steps)
      S.Index = S.Index.substitute(Loop.Counter, Polynomial::of(Loop.Counter) -
                                                     Loop.Increment);
    return Write.Writes && Last != Write.Where &&
           anyIn(Leaf, [&](const Access &A) { return A.Where == Last; });
  });
}

bool Traits::waits(const Node &Leaf) const {
  const bool IsSeen =
      timeIn(Time, Bucket::DependencyChain) > ChainShare * totalOf(Time);
  return recurs(Leaf, Leaf) || carries(Leaf, !IsSeen) ||
         anyIn(Leaf, [&](const Access &A) {
           return A.Writes && stride(A, Leaf) == 0 &&
                  (IsSeen || A.Where.type()->isFloatingType());
         });
}

bool Traits::makesVectors(const Node &Leaf, const Node &Runner) const {
  return !anyIn(Leaf, [&](const Access &A) { return jumps(A, Runner); }) &&
         !reduces(Leaf, Runner) && !recurs(Leaf, Runner);
}

unsigned Traits::elementBytes(const Node &Part) const {
  int64_t Bytes = 1;
  anyIn(Part, [&](const Access &A) {
    Bytes = std::max(Bytes,
                     Nest.AST.getTypeSizeInChars(A.Where.type()).getQuantity());
    return false;
  });
  return Bytes;
}

std::vector<const Access *>
Traits::arraysIn(const Node &Part,
                 llvm::function_ref<bool(const Access &)> Test) const {
  std::vector<const Access *> Arrays;
  anyIn(Part, [&](const Access &A) {
    if (Test(A) && llvm::none_of(Arrays, [&](const Access *Old) {
          return Old->Where.isLike(A.Where);
        }))
      Arrays.push_back(&A);
    return false;
  });
  return Arrays;
}

double Traits::rowBytes(const Node &Part, const Node &Loop) const {
  double Bytes = 0;
  for (const Access *A : arraysIn(
           Part, [&](const Access &Each) { return stride(Each, Loop) > 0; }))
    Bytes += stride(*A, Loop);
  return Bytes;
}

} // namespace tma::analysis
