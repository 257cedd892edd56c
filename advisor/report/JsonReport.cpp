// The report for scripts, which rely on its keys: add some, but rename none.
#include "advisor/report/Json.h"
#include "advisor/report/Writers.h"

#include "llvm/Support/JSON.h"

using namespace tma::js;

namespace tma {
namespace {

Json jsonOfNote(const Note &N) {
  return object({{"file", N.Where.File},
                 {"line", unlessZero(N.Where.Line)},
                 {"column", unlessZero(N.Where.Column)},
                 {"message", N.Message}});
}

Json jsonOfSpeedup(const Speedup &S) {
  return {{"speedup", toFourPlaces(S.Estimate)},
          {"low", toFourPlaces(S.Low)},
          {"high", toFourPlaces(S.High)}};
}

Json jsonOfEdit(const Edit &E) {
  return {{"file", E.File},
          {"offset", E.Offset},
          {"length", E.Length},
          {"text", E.Text}};
}

/// An edit with a byte replaced would be a wrong edit.
Json jsonOfFix(const Fix &F) {
  const bool Exact = llvm::all_of(F.Edits, [](const Edit &E) {
    return llvm::json::isUTF8(E.File) && llvm::json::isUTF8(E.Text);
  });
  return object(
      {{"title", F.Title},
       {"justification", F.Justification},
       {"assumptions", F.Assumptions},
       {"fix", Exact ? array(F.Edits, jsonOfEdit) : Json()},
       {"fix_omitted", Exact ? ""
                             : "JSON cannot hold this edit, which is not "
                               "UTF-8; use --format patch"}});
}

const char *verdictName(Verdict::Kind Result) {
  using enum Verdict::Kind;
  switch (Result) {
  case Faster:
    return "faster";
  case NoGain:
    return "no_gain";
  case Slower:
    return "slower";
  case Unstable:
    return "unstable";
  case SameCode:
    return "same_code";
  case Wrong:
    return "wrong";
  case DoesNotBuild:
    return "does_not_build";
  case NotTried:
    return "not_tried";
  }
  llvm_unreachable("unknown verdict");
}

Json jsonOfVerdict(const Verdict &V) {
  const bool Timed = V.Measured && V.Result != Verdict::Kind::Unstable;
  return object({{"verdict", verdictName(V.Result)},
                 {"verdict_detail", V.Detail},
                 {"verified", Timed ? jsonOfSpeedup(*V.Measured) : Json()}});
}

Json jsonOfField(const StructMap::Field &F) {
  return object({{"name", F.Name},
                 {"offset", F.Offset},
                 {"bytes", F.Bytes},
                 {"use", toFourPlaces(F.Use)}});
}

Json jsonOfFinding(const Finding &F) {
  Json Object = object({{"rule", F.Rule},
                        {"file", F.Where.File},
                        {"line", F.Where.Line},
                        {"column", unlessZero(F.Where.Column)},
                        {"end_line", F.EndLine},
                        {"function", F.Function},
                        {"share", toFourPlaces(F.Share)},
                        {"message", F.Message},
                        {"notes", array(F.Evidence, jsonOfNote)},
                        {"struct", F.Map ? jsonOfMap(*F.Map) : Json()},
                        {"safety", safetyName(F.safety()).str()}});
  if (!F.Fixes.empty())
    Object.update(jsonOfFix(F.Fixes.front()));
  else if (!F.Builds.empty())
    Object["build"] = object({{"flags", F.Builds.front().Flags},
                              {"file", F.Builds.front().File},
                              {"line", F.Builds.front().Line},
                              {"price", F.Builds.front().Price}});
  else if (F.Obstacle)
    Object["obstacle"] = jsonOfNote(*F.Obstacle);
  return Object;
}

Json jsonOfStep(const Step &S) {
  Json Object = jsonOfFinding(S.Applied);
  Object["verified"] = jsonOfSpeedup(S.Gain);
  return Object;
}

Json jsonOfVerification(const Verification &V, const std::string &UndoPatch) {
  const auto PathOf = [](const FileChange &Change) { return Change.Path; };
  return object(
      {{"steps", array(V.Steps, jsonOfStep)},
       {"total", V.Total ? jsonOfSpeedup(*V.Total) : Json()},
       {"empty_check", V.EmptyCheck ? Json(true) : Json()},
       {"notes", V.Notes},
       {"edited", UndoPatch.empty() ? Json() : array(V.Changes, PathOf)},
       {"undo_patch", UndoPatch}});
}

} // namespace

Json js::jsonOfMap(const StructMap &Map) {
  return object({{"name", Map.Name},
                 {"bytes", Map.Bytes},
                 {"waste", toFourPlaces(Map.Waste)},
                 {"fields", array(Map.Fields, jsonOfField)}});
}

void writeJson(const Report &R, llvm::raw_ostream &Out) {
  Json Document = jsonOfFunnel(R);
  Document["findings"] = array(R.Findings, [&](const Finding &F) {
    Json Object = jsonOfFinding(F);
    if (const Verdict *V = R.verdictOn(F))
      Object.update(jsonOfVerdict(*V));
    if (const Leverage *L = R.Causal ? R.Causal->find(F) : nullptr)
      Object["causal"] = jsonOfGains(*L);
    return Object;
  });
  if (R.Causal)
    Document["causal"] = jsonOfCausality(*R.Causal);
  if (R.Verified)
    Document.update(jsonOfVerification(*R.Verified, R.UndoPatch));
  Out << dump(Document);
}

} // namespace tma
