// How many elements an array has, in terms that mean something where it is
// used. The length is kept as the factors that its allocation was written with,
// since `rows * cols` says more than their product.
//
// A field's array may come from any constructor, so its length must be an
// invariant of the class: wherever the field is given storage, the fields
// beside it are given the sizes, and nowhere else do they change.
#pragma once

#include "rules/analysis/arrays/flow/ArrayFlow.h"
#include "rules/analysis/arrays/values/Values.h"

namespace tma::arrays {

struct Length {
  /// Tells allocations apart.
  std::string Origin;
  std::vector<Polynomial> Factors;

  Polynomial total() const;
  bool operator==(const Length &) const = default;
};

/// One for each allocation that an array may come from.
using LengthList = std::vector<Length>;

class Lengths {
public:
  /// For an array of rows, gives the count of a row's allocation.
  using RowCount = std::function<Framed(const Source &Outer, const Frame &)>;

  /// With \p OfRows, there are two factors: the rows, and the length of each.
  explicit Lengths(Values &Vals, RowCount OfRows = nullptr)
      : Vals(Vals), Code(Vals.Code), OfRows(std::move(OfRows)) {}

  /// Nothing if it is not known in this activation.
  std::optional<LengthList> of(const Expr *Array, const Frame &In);
  std::optional<LengthList> of(const Source &From, clang::QualType Element,
                               const Frame &In);
  /// The value of a count, which may be the size() of an array.
  Polynomial count(const Expr *Count, const Frame &In);
  /// Whether their product is the length of \p Array, whoever calls. With \p
  /// InBytes it is its size.
  bool isWhole(llvm::ArrayRef<const Expr *> Counts, const Expr *Array,
               bool InBytes = false);

  /// Whether a call gives new storage for so many of \p Element as it is told.
  bool isAllocator(const Expr *Call, clang::QualType Element);

  /// The factors of an allocation's count, as written, without the sizeof.
  std::optional<std::vector<Framed>>
  factorsOf(const Source &Allocation, clang::QualType Element, const Frame &In);

private:
  struct Search;
  struct Invariant {
    LengthList Sizes;
    /// The fields whose placeholders are in them.
    Entities Fields;
  };
  struct Window;

  bool add(const Source &From, const Frame &In, Search &Found);
  bool addHolder(const Source &Held, const Frame &In, Search &Found);
  bool addAllocation(const Source &From, const Frame &In, Search &Found);
  bool addFixed(const Source &Held, const Frame &In, Search &Found);
  bool addLocal(const Source &Held, const Frame &In, Search &Found);
  bool addGlobal(const Entity &Holder, Search &Found);
  bool addField(const Source &Held, const Frame &In, Search &Found);
  void addFactors(Framed Count, std::vector<Framed> &Factors);

  // ClassInvariant.cpp
  const std::optional<Invariant> &invariantOf(const Entity &Field,
                                              clang::QualType Element);
  Window windowOf(const Source &From, const Entity &Field, const Marks &Uses);
  std::optional<Polynomial> givenTo(const Entity &Size, const Source &From,
                                    const Window &Around, const Frame &In);
  bool establish(const Entity &Field, const Source &From, const Window &Around,
                 const Frame &In, bool NeedsNames, Search &Found,
                 Invariant &Result);
  bool keeps(const Invariant &Claimed, const Source &Copy,
             const Window &Around);

  Values &Vals;
  const Program &Code;
  RowCount OfRows;
  /// An array may be as long as another, which may be as long as the first.
  bool IsCounting = false;
  std::map<const Entity *, std::optional<Invariant>> Invariants;
};

struct Lengths::Search {
  clang::QualType Element;
  LengthList Sizes;
  std::set<std::pair<const Entity *, const Frame *>> Seen;
  /// The first call that was entered, which stands for what it allocates.
  const Expr *Factory = nullptr;

  void add(Length Size) {
    if (!llvm::is_contained(Sizes, Size))
      Sizes.push_back(std::move(Size));
  }
};

/// The integer fields beside a field.
std::vector<const clang::FieldDecl *> sizesBeside(const Entity &Field);

/// Where a holder is lent to a reference that gives it new storage; else null.
const Stmt *unclearRefillOf(const Entity &Holder, const Program &Code);

} // namespace tma::arrays
