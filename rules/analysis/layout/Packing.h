// Orders of a record's fields that take fewer cache lines to use.
#pragma once

#include "rules/analysis/layout/Exposure.h"
#include "rules/analysis/layout/FieldText.h"
#include "rules/analysis/layout/Lines.h"

namespace tma::analysis {

/// What one walk wants of a record.
struct Demand {
  double Share = 0;
  RecordWalk::Order Kind;
  /// By index.
  std::set<unsigned> Fields;
};

Demand demandOf(const RecordWalk &Walk);

struct Packed {
  /// The indices of the fields.
  std::vector<unsigned> Order;
  uint64_t Bytes = 0;
  /// For each record that is visited, on average over the demands.
  double Lines = 0;
};

/// A model of a record's layout. It holds no part of the AST.
class Packing {
public:
  /// For a template, \p Record is an instantiation and \p Text its pattern's.
  Packing(const clang::RecordDecl &Record, const FieldText &Text);

  Packed current(llvm::ArrayRef<Demand> Demands) const;
  /// None is larger than the record is now. The best come first, and of equally
  /// good ones those that change the least.
  std::vector<Packed> alternatives(llvm::ArrayRef<Demand> Demands,
                                   const KeptOrder &Kept) const;
  LayoutChange changeTo(const Packed &New) const;

private:
  /// Fields that move together, such as adjacent bit-fields.
  struct Block {
    std::vector<unsigned> Fields;
    /// Within the block.
    std::vector<ByteRange> Ranges;
    uint64_t Bytes = 0;
    uint64_t Alignment = 1;
    unsigned Section = 0;
    bool HasBitFields = false;
  };
  struct Strategy {
    bool ByHeat, SortsCold, KeepsSections, KeepsFirst;
  };

  std::vector<unsigned> arrange(llvm::ArrayRef<Demand> Demands,
                                const KeptOrder &Kept, Strategy How) const;
  Packed measure(llvm::ArrayRef<unsigned> BlockOrder,
                 llvm::ArrayRef<Demand> Demands) const;
  double linesOf(llvm::ArrayRef<ByteRange> ByField, uint64_t Size,
                 llvm::ArrayRef<Demand> Demands) const;

  std::vector<Block> Blocks;
  /// By field.
  std::vector<unsigned> BlockOf;
  std::vector<ByteRange> Ranges;
  uint64_t Bytes = 0, Alignment = 1;
  /// The last field is an array that runs past the end.
  bool IsOpenEnded = false;
  bool HasDirectives = false;
  /// If not, the sizes are upper bounds for this instantiation only.
  bool IsExact = true;
};

} // namespace tma::analysis
