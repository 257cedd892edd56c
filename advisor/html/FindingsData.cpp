#include "advisor/edit/Diff.h"
#include "advisor/html/PageData.h"
#include "advisor/report/Excerpt.h"
#include "advisor/report/Names.h"
#include "advisor/report/Wording.h"
#include "advisor/verify/Sources.h"

using namespace llvm;

namespace tma::js {
namespace {

constexpr size_t DiffContext = 3;

Json hunkData(const Hunk &H) {
  return {{"before", H.SkippedBefore},
          {"after", H.SkippedAfter},
          {"lines", array(H.Lines, [](const DiffLine &L) {
             return L.Mark + displayedLine(L.Text);
           })}};
}

Json changesData(const Report &R, ArrayRef<FileChange> Changes) {
  return array(Changes, [&](const FileChange &C) -> Json {
    return {
        {"file", pathFrom(R.Directory, C.Path)},
        {"hunks", array(diffLines(C.Before, C.After, DiffContext), hunkData)}};
  });
}

Json speedupData(const Speedup &S) {
  return {{"estimate", S.Estimate},
          {"low", S.Low},
          {"high", S.High},
          {"text", describeGain(S)}};
}

Json noteData(const Report &R, const Note &N) {
  Json Object = object({{"message", N.Message},
                        {"file", pathFrom(R.Directory, N.Where.File)},
                        {"line", unlessZero(N.Where.Line)}});
  if (const auto Source = R.Sources.find(N.Where.File);
      Source != R.Sources.end())
    if (const auto E = excerptOf(Source->second, N.Where, N.Length))
      Object["excerpt"] = N.Where.Column == 0 || N.Length == 0
                              ? Json{E->Before + E->Marked + E->After, "", ""}
                              : Json{E->Before, E->Marked, E->After};
  return Object;
}

/// Its best edit, or else its best flags; null if it has neither.
Json fixData(const Report &R, const Finding &Found) {
  if (!isMeasurable(Found))
    return {};
  if (Found.Fixes.empty()) {
    const BuildChange &Change = Found.Builds.front();
    return object({{"title", "build with " + join(Change.Flags, " ")},
                   {"how", describeLine(R, Change)},
                   {"price", Change.Price}});
  }
  const Fix &F = Found.Fixes.front();
  Json Object = object({{"title", F.Title},
                        {"justification", F.Justification},
                        {"assumptions", F.Assumptions}});
  if (auto Changes = R.changesOf(F.Edits))
    Object["changes"] = changesData(R, *Changes);
  else
    Object["failure"] = toString(Changes.takeError());
  return Object;
}

Json findingData(const Report &R, const Finding &F) {
  const auto NoteData = [&](const Note &N) { return noteData(R, N); };
  Json Object = object(
      {{"rule", F.Rule},
       {"message", F.Message},
       {"file", pathFrom(R.Directory, F.Where.File)},
       {"line", F.Where.Line},

       {"share", F.Share},
       {"causal", describeCausal(R, F)},
       {"safety", safetyName(F.safety()).str()},
       {"notes", array(F.Evidence, NoteData)},
       {"struct", F.Map ? jsonOfMap(*F.Map) : Json()},
       {"fix", fixData(R, F)},
       {"obstacle",
        !isMeasurable(F) && F.Obstacle ? NoteData(*F.Obstacle) : Json()}});
  const Verdict *V = R.verdictOn(F);
  if (!V || (!isMeasurable(F) && V->Result == Verdict::Kind::NotTried))
    return Object;
  Object["verdict"] = describeVerdict(*V, *R.Verified);
  Object["tried"] = V->Result != Verdict::Kind::NotTried;
  if (V->Result == Verdict::Kind::Faster)
    Object["gain"] = speedupData(*V->Measured);
  return Object;
}

/// A step's edits refer to what the steps before it left, so they are made
/// again, as the verifier made them. Nothing unless that gives its very text.
std::vector<std::vector<FileChange>> changesOfSteps(const Verification &V) {
  FileContents Texts;
  for (const FileChange &Change : V.Changes)
    Texts[Change.Path] = Change.Before;
  std::vector<std::vector<FileChange>> All;
  for (const Step &S : V.Steps) {
    auto Next = expectedToOptional(Sources().edit(Texts, S.Applied.Fixes[0]));
    if (!Next || Next->size() != Texts.size())
      return {};
    All.emplace_back();
    for (const auto &[Path, Text] : *Next)
      if (Text != Texts[Path])
        All.back().push_back({Path, Texts[Path], Text});
    Texts = std::move(*Next);
  }
  const auto IsSame = [&](auto &C) { return Texts[C.Path] == C.After; };
  return all_of(V.Changes, IsSame) ? All : decltype(All)();
}

Json stepsData(const Report &R, const Verification &V) {
  const std::vector<std::vector<FileChange>> Changes = changesOfSteps(V);
  Json Steps = Json::array();
  for (const auto &[Index, S] : enumerate(V.Steps)) {
    const Finding &F = S.Applied;
    Steps.push_back(
        object({{"rule", F.Rule},
                {"title", F.Fixes.front().Title},
                {"safety", safetyName(F.safety()).str()},
                {"place", describePlace(R, F.Where.File, F.Where.Line)},
                {"gain", speedupData(S.Gain)},
                {"changes",
                 Changes.empty() ? Json() : changesData(R, Changes[Index])}}));
  }
  const Verdict Total{.Result = Verdict::Kind::Faster, .Measured = V.Total};
  return {{"list", Steps},
          {"gain", speedupData(*V.Total)},
          {"verdict", describeVerdict(Total, V)},
          {"changes", changesData(R, V.Changes)}};
}

} // namespace

Json findingsData(const Report &R) {
  Json Data = {{"findings", array(R.Findings, [&](const Finding &F) {
                  return findingData(R, F);
                })}};
  if (R.Verified)
    Data["notes"] = R.Verified->Notes;
  if (R.Verified && R.Verified->Steps.size() > 1)
    Data["steps"] = stepsData(R, *R.Verified);
  return Data;
}

} // namespace tma::js
