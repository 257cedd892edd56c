// The file is a checksum and then CBOR, which unlike JSON holds any bytes. It
// is a cache: one that is damaged or of another layout is passed over.
#include "advisor/store/StoredFindings.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <nlohmann/json.hpp>

template <typename T> struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json &Json, const std::optional<T> &Value) {
    Json = Value ? json(*Value) : json();
  }
  static void from_json(const json &Json, std::optional<T> &Value) {
    Value = Json.is_null() ? std::nullopt : std::optional(Json.get<T>());
  }
};

namespace tma {

// NOLINTBEGIN(readability-identifier-naming): the macro's names.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourcePosition, File, Line, Column)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Note, Where, Length, Message)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Edit, File, Offset, Length, Text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fix, Title, Level, Justification,
                                   Assumptions, Edits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StructMap::Field, Name, Offset, Bytes, Use)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StructMap, Name, Bytes, Fields, Waste)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BuildChange, Flags)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, Rule, Where, EndLine, Function,
                                   Share, Message, Evidence, Map, Fixes,
                                   Obstacle, Builds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Speedup, Estimate, Low, High)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, Result, Fix, Measured, Detail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Step, Applied, Gain)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileChange, Path, Before, After)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verification, Verdicts, Steps, Total,
                                   Changes, EmptyCheck, Notes)

namespace {

struct Stored {
  std::map<std::string, uint64_t> SourceHashes;
  std::vector<Finding> Findings;
  std::optional<Verification> Verified;
  /// What the user said when the verdicts were reached.
  std::vector<std::string> Assumptions;
  std::vector<std::string> Options;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stored, SourceHashes, Findings, Verified,
                                   Assumptions, Options)
// NOLINTEND(readability-identifier-naming)

/// Change it with the meaning of any stored value.
constexpr llvm::StringLiteral Layout = "tma-findings 3";

std::string headerFor(llvm::StringRef Body) {
  return llvm::formatv("{0} {1:x-16}", Layout, hashSource(Body));
}

/// Tells one run from another, wherever its profile is kept.
uint64_t keyOf(const Report &R) {
  return hashSource(llvm::formatv("{0} {1:F6} {2} {3}",
                                  llvm::make_range(R.Recorded.Command.begin(),
                                                   R.Recorded.Command.end()),
                                  R.Recorded.WallSeconds,
                                  R.Recorded.TimerInterrupts, R.Recorded.Bursts)
                        .str());
}

std::map<std::string, uint64_t> hashesOf(const SourceTexts &Sources) {
  std::map<std::string, uint64_t> Hashes;
  for (const auto &[Path, Text] : Sources)
    Hashes[Path] = hashSource(Text);
  return Hashes;
}

std::optional<Stored> load(llvm::StringRef Path) {
  const std::string File = expectedToOptional(readText(Path)).value_or("");
  const auto [Header, Body] = llvm::StringRef(File).split('\n');
  if (Header != headerFor(Body))
    return std::nullopt;
  try {
    return nlohmann::json::from_cbor(Body.begin(), Body.end()).get<Stored>();
  } catch (const nlohmann::json::exception &) {
    return std::nullopt;
  }
}

/// A verdict on \p Old, restated for the fixes of \p New.
std::optional<Verdict> carryOver(Verdict V, const Finding &Old,
                                 const Finding &New) {
  if (V.Fix < std::min(Old.Builds.size(), New.Builds.size()) &&
      Old.Builds[V.Fix].Flags == New.Builds[V.Fix].Flags)
    return V;
  if (V.Fix >= Old.Fixes.size())
    return Verdict{};
  const auto Same = llvm::find_if(New.Fixes, [&](const Fix &F) {
    return F.Edits == Old.Fixes[V.Fix].Edits;
  });
  if (Same == New.Fixes.end())
    return std::nullopt;
  V.Fix = Same - New.Fixes.begin();
  return V;
}

/// Makes the stored verdicts those on \p Findings. False if one was lost.
bool restate(Stored &Old, llvm::ArrayRef<Finding> Findings) {
  bool IsComplete = true;
  std::vector<Verdict> Verdicts(Findings.size());
  for (const auto &[Judged, V] :
       llvm::zip(Old.Findings, Old.Verified->Verdicts)) {
    const Finding *Now = llvm::find_if(Findings, [&](const Finding &F) {
      return F.Rule == Judged.Rule && F.Where == Judged.Where;
    });
    const auto Carried =
        Now == Findings.end() ? std::nullopt : carryOver(V, Judged, *Now);
    if (Carried)
      Verdicts[Now - Findings.begin()] = *Carried;
    IsComplete &= Carried.has_value();
  }
  Old.Verified->Verdicts = std::move(Verdicts);
  return IsComplete;
}

} // namespace

llvm::Error storeFindings(const Store &S, const Report &R,
                          const std::optional<Verification> &V) {
  std::string Body;
  nlohmann::json::to_cbor(
      Stored{hashesOf(R.Sources), R.Findings, V, R.Assumptions, R.Options},
      Body);
  S.pruneFindings();
  return llvm::writeToOutput(S.findingsPath(keyOf(R)),
                             [&](llvm::raw_ostream &Out) {
                               Out << headerFor(Body) << '\n' << Body;
                               return llvm::Error::success();
                             });
}

void restoreVerdicts(const Store &S, Report &R) {
  std::optional<Stored> Old = load(S.findingsPath(keyOf(R)));
  // The steps may rest on any fix, so one that is gone voids them all.
  if (!Old || !Old->Verified || Old->SourceHashes != hashesOf(R.Sources) ||
      !restate(*Old, R.Findings))
    return;
  R.adopt(std::move(*Old->Verified));
  R.Assumptions = std::move(Old->Assumptions);
  R.Options = std::move(Old->Options);
}

void restoreLoneVerdicts(const Store &S, Report &R) {
  std::optional<Stored> Old = load(S.findingsPath(keyOf(R)));
  if (!Old || !Old->Verified)
    return;
  for (const auto &[Path, Hash] : Old->SourceHashes)
    if (Hash !=
        hashSource(R.Sources.contains(Path)
                       ? R.Sources.at(Path)
                       : expectedToOptional(readText(Path)).value_or("")))
      return;
  restate(*Old, R.Findings);
  R.adopt({.Verdicts = std::move(Old->Verified->Verdicts),
           .EmptyCheck = Old->Verified->EmptyCheck});
}

} // namespace tma
