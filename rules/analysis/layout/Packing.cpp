// A few greedy orders are measured against each other. Each places, of the
// fields whose predecessors are placed, the hottest, then the most aligned; and
// where that would leave a gap, first anything that fits into it.
#include "rules/analysis/layout/Packing.h"

#include "rules/advice/Subject.h"

#include "clang/AST/RecordLayout.h"
#include "llvm/ADT/SetOperations.h"

using namespace clang;

namespace tma::analysis {
namespace {

/// An order that disturbs the source less may cost this much more.
constexpr double Tolerance = 1.04;
/// What a line of the record's size counts for, against one that is fetched:
/// smaller records fit into the caches and the TLB more often.
constexpr double SizeWeight = 0.25;

/// A loop with inner loops still counts for this part of its time.
constexpr double MinOwnShare = 0.05;
/// Of a larger field, hot code seldom wants more.
constexpr uint64_t LikelyBytes = 32;

double costOf(const Packed &P) {
  return P.Lines + SizeWeight * double(P.Bytes) / CacheLineBytes;
}

} // namespace

Demand demandOf(const RecordWalk &Walk) {
  const double Share = Walk.Where->Measured.Share;
  Demand Wanted{Share, Walk.Kind};
  for (const Site *Inner : Walk.Where->Children)
    Wanted.Share -= Inner->Measured.Share;
  Wanted.Share = std::max(Wanted.Share, MinOwnShare * Share);
  for (const FieldUse &Use : Walk.Fields)
    if (Use.isHot())
      Wanted.Fields.insert(Use.Field->getFieldIndex());
  if (Walk.UsesWhole)
    for (const FieldDecl *Field : Walk.Record->fields())
      Wanted.Fields.insert(Field->getFieldIndex());
  return Wanted;
}

Packing::Packing(const RecordDecl &Record, const FieldText &Text)
    : HasDirectives(Text.hasDirectives()) {
  const ASTContext &AST = Record.getASTContext();
  const ASTRecordLayout &Layout = AST.getASTRecordLayout(&Record);
  Bytes = Layout.getSize().getQuantity();
  Alignment = Layout.getAlignment().getQuantity();
  const auto *Class = dyn_cast<CXXRecordDecl>(&Record);
  IsExact = &patternOf(Record) == &Record && !HasDirectives &&
            !(Class && (Class->getNumBases() > 0));

  bool FollowsBitField = false;
  uint64_t Bits = 0;
  for (const FieldDecl *Field : Record.fields()) {
    const unsigned Index = Field->getFieldIndex();
    const unsigned Section = Text.problem() ? 0 : Text.sectionOf(Index);
    const bool IsTied = (FollowsBitField && Field->isBitField() &&
                         Section == Blocks.back().Section) ||
                        (!Text.problem() && Text.isTiedToPrevious(Index));
    if (!IsTied) {
      Blocks.push_back({.Section = Section});
      Bits = 0;
    }
    const QualType Type = Field->getType();
    const uint64_t Align =
        std::max<uint64_t>(AST.getTypeAlign(AST.getBaseElementType(Type)),
                           Field->getMaxAlignment());
    Ranges.push_back(bytesOf(*Field));
    const uint64_t Width = Field->isBitField() ? Field->getBitWidthValue()
                                               : 8 * Ranges.back().Bytes;
    if (!Field->isBitField() || Width == 0 || Bits % Align + Width > Align)
      Bits = llvm::alignTo(Bits, Align);
    Block &Into = Blocks.back();
    Into.Fields.push_back(Index);
    Into.Bytes = llvm::divideCeil(Bits + Width, 8);
    Into.Ranges.push_back({Bits / 8, Into.Bytes - Bits / 8});
    Into.Alignment = std::max(Into.Alignment, Align / 8);
    Into.HasBitFields |= FollowsBitField = Field->isBitField();
    Bits += Width;
    BlockOf.push_back(Blocks.size() - 1);
    IsExact &= !Field->isBitField() && !Field->hasAttr<NoUniqueAddressAttr>();
    // Old code declares an open array with a few elements.
    const ConstantArrayType *Array = AST.getAsConstantArrayType(Type);
    IsOpenEnded = Type->isIncompleteArrayType() ||
                  (Array && Array->getZExtSize() <= 1) ||
                  (Type->getAsRecordDecl() &&
                   Type->getAsRecordDecl()->hasFlexibleArrayMember());
  }
}

double Packing::linesOf(llvm::ArrayRef<ByteRange> ByField, uint64_t Size,
                        llvm::ArrayRef<Demand> Demands) const {
  double Sum = 0, Total = 0;
  for (const Demand &Each : Demands) {
    std::vector<ByteRange> Used;
    for (const unsigned Field : Each.Fields)
      if (Field < ByField.size())
        Used.push_back({ByField[Field].Offset,
                        Each.Fields.size() == ByField.size()
                            ? ByField[Field].Bytes
                            : std::min(ByField[Field].Bytes, LikelyBytes)});
    Sum += Each.Share * linesPerRecord(Used, Size, Alignment, Each.Kind);
    Total += Each.Share;
  }
  return Total > 0 ? Sum / Total : 0;
}

Packed Packing::current(llvm::ArrayRef<Demand> Demands) const {
  const auto All = llvm::seq<unsigned>(Ranges.size());
  return {{All.begin(), All.end()}, Bytes, linesOf(Ranges, Bytes, Demands)};
}

LayoutChange Packing::changeTo(const Packed &New) const {
  return {.Grows = !IsExact,
          .Shrinks = !IsExact || New.Bytes != Bytes,
          .MovesFirstField = New.Order.front() != 0};
}

Packed Packing::measure(llvm::ArrayRef<unsigned> BlockOrder,
                        llvm::ArrayRef<Demand> Demands) const {
  Packed Result;
  std::vector<ByteRange> ByField(Ranges.size());
  uint64_t End = Ranges.front().Offset;
  for (const unsigned Index : BlockOrder) {
    const Block &Each = Blocks[Index];
    End = llvm::alignTo(End, Each.Alignment);
    for (const auto [Field, Range] : llvm::zip(Each.Fields, Each.Ranges))
      ByField[Field] = {End + Range.Offset, Range.Bytes};
    llvm::append_range(Result.Order, Each.Fields);
    End += Each.Bytes;
  }
  Result.Bytes = llvm::alignTo(End, Alignment);
  Result.Lines = linesOf(ByField, Result.Bytes, Demands);
  return Result;
}

/// Empty if there is no such order.
std::vector<unsigned> Packing::arrange(llvm::ArrayRef<Demand> Demands,
                                       const KeptOrder &Kept,
                                       Strategy How) const {
  const size_t Count = Blocks.size();
  std::vector<std::set<unsigned>> Before(Count);
  for (const auto &[Earlier, Later] : llvm::make_first_range(Kept))
    if (BlockOf[Earlier] != BlockOf[Later])
      Before[BlockOf[Later]].insert(BlockOf[Earlier]);
  for (const unsigned Later : llvm::seq<unsigned>(Count))
    for (const unsigned Earlier : llvm::seq(Later))
      if ((How.KeepsFirst && Earlier == 0) ||
          (IsOpenEnded && Later == Count - 1) ||
          (How.KeepsSections &&
           Blocks[Earlier].Section != Blocks[Later].Section))
        Before[Later].insert(Earlier);

  // The rank of the hottest demand that needs each block placed.
  std::vector<size_t> Tier(Count, Demands.size());
  for (const auto [Rank, Each] : llvm::enumerate(Demands))
    for (const unsigned Field : Each.Fields)
      if (How.ByHeat && Field < BlockOf.size() &&
          Each.Fields.size() < Ranges.size())
        Tier[BlockOf[Field]] = std::min(Tier[BlockOf[Field]], Rank);
  // What only has to precede a hot block goes ahead of the hot ones, so that
  // those stay together.
  std::vector<bool> Leads(Count);
  for (const unsigned Later : llvm::reverse(llvm::seq<unsigned>(Count)))
    for (const unsigned Earlier : Before[Later])
      if (Tier[Later] < Tier[Earlier] ||
          (Tier[Later] == Tier[Earlier] && Leads[Later])) {
        Tier[Earlier] = Tier[Later];
        Leads[Earlier] = true;
      }

  std::vector<unsigned> Order;
  std::set<unsigned> Placed;
  for (uint64_t End = Ranges.front().Offset; Order.size() < Count;) {
    std::vector<unsigned> Ready;
    for (const unsigned Index : llvm::seq<unsigned>(Count))
      // Bit-fields that become adjacent can no longer be written by two
      // threads.
      if (!Placed.contains(Index) &&
          llvm::set_is_subset(Before[Index], Placed) &&
          !(Blocks[Index].HasBitFields && !Order.empty() &&
            Order.back() + 1 != Index && Blocks[Order.back()].HasBitFields))
        Ready.push_back(Index);
    if (Ready.empty())
      return {};
    std::ranges::stable_sort(Ready, {}, [&](unsigned Index) {
      const bool IsSorted = How.SortsCold || Tier[Index] < Demands.size();
      return std::tuple(Tier[Index], !Leads[Index],
                        IsSorted ? -int64_t(Blocks[Index].Alignment) : 0);
    });
    const uint64_t Gap = llvm::alignTo(End, Blocks[Ready[0]].Alignment);
    const auto Filler = llvm::find_if(Ready, [&](unsigned Index) {
      return llvm::alignTo(End, Blocks[Index].Alignment) +
                 Blocks[Index].Bytes <=
             Gap;
    });
    Order.push_back(Filler != Ready.end() && How.SortsCold ? *Filler
                                                           : Ready[0]);
    Placed.insert(Order.back());
    End = llvm::alignTo(End, Blocks[Order.back()].Alignment) +
          Blocks[Order.back()].Bytes;
  }
  return Order;
}

std::vector<Packed> Packing::alternatives(llvm::ArrayRef<Demand> Demands,
                                          const KeptOrder &Kept) const {
  std::vector<Packed> Found;
  for (const bool KeepsSections : {true, false})
    for (const bool KeepsFirst : {false, true})
      for (const auto &[ByHeat, SortsCold] :
           {std::pair{true, false}, {true, true}, {false, true}}) {
        const std::vector<unsigned> Order = arrange(
            Demands, Kept,
            {ByHeat, SortsCold, KeepsSections || HasDirectives, KeepsFirst});
        if (Order.empty())
          continue;
        Packed New = measure(Order, Demands);
        if (New.Bytes > Bytes ||
            std::ranges::count(Found, New.Order, &Packed::Order))
          continue;
        Found.insert(llvm::find_if(Found,
                                   [&](const Packed &Old) {
                                     return costOf(Old) >
                                            Tolerance * costOf(New);
                                   }),
                     std::move(New));
      }
  return Found;
}

} // namespace tma::analysis
