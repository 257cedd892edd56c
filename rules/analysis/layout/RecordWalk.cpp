#include "rules/analysis/layout/RecordWalk.h"

#include "rules/advice/Attribution.h"
#include "rules/advice/Locations.h"
#include "rules/advice/MissEvidence.h"
#include "rules/advice/Subject.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/layout/Lines.h"
#include "rules/analysis/layout/Visits.h"

#include "llvm/ADT/MapVector.h"

using namespace clang;

namespace tma::analysis {
namespace {

using Order = RecordWalk::Order;
using Shape = AccessPattern::Shape;

/// Of a site's modelled time.
constexpr double MinWaitShare = 0.2;
/// Of a loop over a larger array, the part that is used may be anywhere.
constexpr uint64_t MaxUsedBytes = 4096;

/// How often the busiest traced instruction of some text ran.
uint64_t executionsIn(SourceRange Range, const UnitContext &Unit) {
  const SourceManager &SM = Unit.AST.getSourceManager();
  const SourcePosition First = positionOf(Range.getBegin(), SM),
                       Last = endOf(Range.getEnd(), SM);
  const Profile &P = Unit.Recorded;
  const auto File = std::ranges::find(P.Files, First.File, &SourceFile::Path) -
                    P.Files.begin();
  const TextSpan Text{static_cast<uint32_t>(File),
                      {First.Line, First.Column},
                      {Last.Line, Last.Column}};
  uint64_t Most = 0;
  for (const Module &M : P.Modules)
    for (const Instruction &I : llvm::make_second_range(M.Instructions))
      if (I.Traced > Most && Text.frameOf(I).Line != 0)
        Most = I.Traced;
  return Most;
}

class WalkBuilder {
public:
  WalkBuilder(const Site &Hot, llvm::ArrayRef<Visit> Visits,
              const UnitContext &Unit)
      : Visits(Visits), Unit(Unit),
        Walk{.Record = Visits.front().Record, .Where = &Hot} {}

  RecordWalk build() {
    const QualType Type = Unit.AST.getCanonicalTagType(Walk.Record);
    Walk.RecordBytes = Unit.AST.getTypeSizeInChars(Type).getQuantity();
    addFields();
    addTrace();
    addMisses();
    Walk.MissesCache = missesCache();

    llvm::DenseSet<uint64_t> Bytes;
    if (Walk.UsesWhole)
      for (const FieldDecl *Field : Walk.Record->fields())
        Used.push_back(bytesOf(*Field));
    for (ByteRange &Range : Used) {
      Range.Bytes = std::min(Range.Bytes, MaxUsedBytes);
      Bytes.insert_range(llvm::seq(Range.Offset, Range.Offset + Range.Bytes));
    }
    Walk.UsedBytes = Bytes.size();
    const double Lines = linesPerRecord(
        Used, Walk.RecordBytes,
        Unit.AST.getTypeAlignInChars(Type).getQuantity(), Walk.Kind);
    if (Lines > 0)
      Walk.Waste = 1 - double(Walk.UsedBytes) / (Lines * CacheLineBytes);
    return std::move(Walk);
  }

private:
  double frequencyOf(const Visit &V) const {
    if (V.Branch.isInvalid())
      return 1;
    const uint64_t All = executionsIn(Walk.Where->Node->getSourceRange(), Unit);
    // Code that the compiler has moved or merged leaves no trace in its place.
    return All == 0 ? 1
                    : std::min(1.0, double(executionsIn(V.Branch, Unit)) /
                                        double(All));
  }

  void addFields() {
    std::map<unsigned, FieldUse> ByIndex;
    for (const Visit &V : Visits) {
      const double Frequency = frequencyOf(V);
      const bool IsHot = FieldUse{.Frequency = Frequency}.isHot();
      if (IsHot)
        Walk.Kind = std::max(Walk.Kind, V.Kind);
      for (const ValueDecl *Container : V.Containers)
        if (!llvm::is_contained(Walk.Containers, Container))
          Walk.Containers.push_back(Container);
      Walk.UsesWhole |= !V.Use && IsHot;
      if (!V.Use)
        continue;
      const auto *Field = cast<FieldDecl>(V.Use->getMemberDecl());
      FieldUse &Use = ByIndex
                          .try_emplace(Field->getFieldIndex(),
                                       FieldUse{.Field = Field, .Frequency = 0})
                          .first->second;
      if (!llvm::is_contained(Use.Uses, V.Use))
        Use.Uses.push_back(V.Use);
      if (IsHot)
        Used.push_back(bytesOf(*Field));
      if (IsHot && V.Part)
        Used.back() = {Used.back().Offset + bytesOf(*V.Part).Offset,
                       bytesOf(*V.Part).Bytes};
      Use.Reads |= V.Reads;
      Use.Writes |= V.Writes;
      Use.Frequency = std::max(Use.Frequency, Frequency);
    }
    llvm::append_range(Walk.Fields, llvm::make_second_range(ByIndex));
  }

  /// Columns are only hints, so evidence goes by the statements' lines.
  bool isOnItsLines(unsigned Line) const {
    const SourceManager &SM = Unit.AST.getSourceManager();
    return llvm::any_of(Visits, [&](const Visit &V) {
      return V.InSite &&
             SM.getExpansionLineNumber(V.InSite->getBeginLoc()) <= Line &&
             Line <= endOf(V.InSite->getEndLoc(), SM).Line;
    });
  }

  void addTrace() {
    const auto Fit = [&](const TracedAccess &A) {
      const AccessPattern &P = A.Pattern;
      const bool HasItsStep = uint64_t(std::abs(P.Stride)) == Walk.RecordBytes;
      const bool IsExpected = Walk.Kind == Order::InOrder
                                  ? HasItsStep && P.Kind != Shape::Scattered
                                  : P.Kind == Shape::Scattered;
      const bool IsNear = A.Line == 0 || isOnItsLines(A.Line);
      return std::tuple(P.Kind != Shape::Fixed && (IsNear || IsExpected),
                        IsExpected, IsNear, HasItsStep,
                        std::max(P.Span, P.Footprint));
    };
    std::vector<TracedAccess> All = Walk.Where->Measured.Accesses;
    // A loop that was unrolled completely leaves them to the one around it.
    if (All.empty() && Walk.Where->Parent)
      llvm::copy_if(
          Walk.Where->Parent->Measured.Accesses, std::back_inserter(All),
          [&](const TracedAccess &A) { return isOnItsLines(A.Line); });
    const auto Best = std::ranges::max_element(All, {}, Fit);
    if (Best == All.end() || !std::get<0>(Fit(*Best)))
      return;
    Walk.Pattern = Best->Pattern;
    if (Best->Pattern.Kind == Shape::Scattered)
      Walk.Kind = std::max(Walk.Kind, Order::Indexed);
    else if (Walk.Kind == Order::Indexed && std::get<3>(Fit(*Best)))
      Walk.Kind = Order::InOrder;
  }

  void addMisses() {
    for (const MissingLoad &Load : Walk.Where->Measured.L3Misses) {
      if (Load.Line != 0 && !isOnItsLines(Load.Line))
        continue;
      if (!Walk.Missed)
        Walk.Missed = {.How = Load.Seen.How};
      Walk.Missed->Share += Load.Seen.Share;
      Walk.Missed->Samples += Load.Seen.Samples;
    }
  }

  bool missesCache() const {
    if (Walk.Missed && areSampledOften(*Walk.Missed))
      return true;
    const TimeSplit &Time = Walk.Where->Measured.Time;
    const bool Waits = timeIn(Time, Bucket::L3Bound) +
                           timeIn(Time, Bucket::DramBound) +
                           timeIn(Time, Bucket::DataTlb) >
                       MinWaitShare * totalOf(Time);
    if (!Walk.Pattern)
      return Waits && (Walk.Missed || Walk.Where->Measured.L3Misses.empty());
    // Bursts see a part of the whole, and a few nodes may lie far apart.
    const AccessPattern &P = *Walk.Pattern;
    const Machine &Host = Unit.Host;
    return P.Footprint > Host.L2Bytes || (P.Footprint > 2 * Host.L1DataBytes &&
                                          (P.Span > Host.L2Bytes || Waits));
  }

  llvm::ArrayRef<Visit> Visits;
  const UnitContext &Unit;
  RecordWalk Walk;
  std::vector<ByteRange> Used;
};

} // namespace

std::vector<RecordWalk> walksIn(const Site &Hot, const UnitContext &Unit) {
  llvm::MapVector<const RecordDecl *, std::vector<Visit>> ByRecord;
  for (Visit &V : visitsIn(Hot))
    if (!V.Record->isInvalidDecl() && !V.Record->isDependentContext())
      ByRecord[V.Record].push_back(std::move(V));
  std::vector<RecordWalk> Walks;
  for (const auto &[Record, Visits] : ByRecord)
    Walks.push_back(WalkBuilder(Hot, Visits, Unit).build());
  std::ranges::stable_sort(Walks, std::greater(), [](const RecordWalk &W) {
    return std::pair(W.MissesCache, W.Waste);
  });
  return Walks;
}

std::vector<RecordWalk> walksOver(const RecordDecl &Record,
                                  const UnitContext &Unit) {
  std::vector<RecordWalk> Walks;
  for (const std::unique_ptr<Site> &Each : Unit.Sites)
    if (Each->Measured.Share > 0)
      for (RecordWalk &Walk : walksIn(*Each, Unit))
        if (declaresSameEntity(Walk.Record, &Record) ||
            declaresSameEntity(&patternOf(*Walk.Record), &Record))
          Walks.push_back(std::move(Walk));
  std::ranges::stable_sort(Walks, std::greater(), [](const RecordWalk &W) {
    return W.Where->Measured.Share;
  });
  return Walks;
}

StructMap mapOf(const RecordWalk &Walk) {
  StructMap Map{.Name = nameOf(*Walk.Record),
                .Bytes = Walk.RecordBytes,
                .Waste = Walk.Waste};
  const auto Fields = Walk.Record->fields();
  // Base classes and the pointer to the virtual table come first.
  if (const uint64_t Start =
          Fields.empty() ? 0 : bytesOf(**Fields.begin()).Offset)
    Map.Fields.push_back({"(base)", 0, Start, Walk.UsesWhole ? 1.0 : 0});
  for (const FieldDecl *Field : Fields) {
    const auto Use = std::ranges::find(Walk.Fields, Field, &FieldUse::Field);
    const auto [Offset, Bytes] = bytesOf(*Field);
    if (!Field->isUnnamedBitField())
      Map.Fields.push_back(
          {Field->getIdentifier() ? nameOf(*Field) : "(unnamed)", Offset, Bytes,
           Walk.UsesWhole             ? 1
           : Use == Walk.Fields.end() ? 0
                                      : Use->Frequency});
  }
  return Map;
}

Note describe(const RecordWalk &Walk) {
  constexpr std::array Ways{"in order", "out of order", "by following links"};
  std::string Message = llvm::formatv(
      "this visits each '{0}' {1} and uses {2} of its {3} bytes, so {4:P0} of "
      "what it fetches is wasted",
      nameOf(*Walk.Record), Ways.at(static_cast<size_t>(Walk.Kind)),
      Walk.UsedBytes, Walk.RecordBytes, Walk.Waste);
  if (Walk.Missed && Walk.Missed->Share >= MinMissShare)
    Message += llvm::formatv(
        "; it has {0:P0} of the {1} misses of the last cache",
        std::min(1.0, Walk.Missed->Share),
        Walk.Missed->How == Basis::Modelled ? "modelled" : "sampled");
  const SourceManager &SM = Walk.Record->getASTContext().getSourceManager();
  const Stmt *Place = Walk.Where->Node;
  for (const FieldUse &Use : llvm::reverse(Walk.Fields))
    if (Use.isHot() &&
        isWithin(Use.Uses.front()->getBeginLoc(), Walk.Where->Node, SM))
      Place = Use.Uses.front();
  return noteAt(Place->getSourceRange(), std::move(Message),
                Walk.Record->getASTContext());
}

} // namespace tma::analysis
