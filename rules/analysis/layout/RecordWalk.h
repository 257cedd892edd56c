// What hot code does with each type of record: the profile says how it moves
// through memory and what that costs, and the AST says which fields it wants.
#pragma once

#include "rules/advice/Site.h"

namespace tma::analysis {

struct FieldUse {
  /// A direct field of the record, even where only a part of it is used.
  const clang::FieldDecl *Field = nullptr;
  /// In the site, or in what it calls.
  std::vector<const clang::MemberExpr *> Uses;
  bool Reads = false;
  bool Writes = false;
  /// The share of the visited records in which it is used. It is traced where
  /// that is possible, and else 1.
  double Frequency = 1;

  bool isHot() const { return Frequency >= 0.1; }
};

/// One site's visits to the records of one type.
struct RecordWalk {
  enum class Order {
    InOrder, ///< Along an array.
    Indexed, ///< To scattered elements, or through an array of pointers.
    Linked,  ///< Each record says where the next one is.
  };

  /// The definition; for a template, that of the instantiation.
  const clang::RecordDecl *Record = nullptr;
  const Site *Where = nullptr;
  Order Kind = Order::InOrder;
  /// Those that are used together here, in the order of their declarations.
  std::vector<FieldUse> Fields;
  /// Whole records are copied or swapped, or go to code that cannot be seen.
  bool UsesWhole = false;
  /// The variables, parameters and fields that hold the records or point to
  /// them, as the site names them: `Ps` for `Ps[I].X` or `for (auto &P : Ps)`.
  std::vector<const clang::ValueDecl *> Containers;

  uint64_t RecordBytes = 0;
  /// Those of the hot fields.
  uint64_t UsedBytes = 0;
  /// The part of the fetched cache lines that the site does not use.
  double Waste = 0;
  /// The traced access that goes with it, if any.
  std::optional<AccessPattern> Pattern;
  /// The miss samples that go with it, if any.
  std::optional<Misses> Missed;
  /// The evidence shows that the records come from beyond the second-level
  /// cache. A rule must not fire without it.
  bool MissesCache = false;
};

/// The user's records of which \p Hot visits another in each iteration or call,
/// not counting its inner loops. The most wasteful come first.
std::vector<RecordWalk> walksIn(const Site &Hot, const UnitContext &Unit);

/// The walks of all the unit's sites over one type or its instantiations,
/// hottest first.
std::vector<RecordWalk> walksOver(const clang::RecordDecl &Record,
                                  const UnitContext &Unit);

/// For Finding::Map.
StructMap mapOf(const RecordWalk &Walk);

/// For Finding::Evidence: "each iteration uses 12 of the 64 bytes of a ...".
Note describe(const RecordWalk &Walk);

} // namespace tma::analysis
