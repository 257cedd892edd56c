// The report for scripts, which rely on its keys: add some, but rename none.
#include "advisor/report/Names.h"
#include "advisor/report/Writers.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/JSON.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace tma {
namespace {

using Json = nlohmann::ordered_json;

double rounded(double Value) { return std::round(Value * 1e4) / 1e4; }

/// A key with nothing behind it is absent.
Json object(std::initializer_list<std::pair<const char *, Json>> Members) {
  Json Object = Json::object();
  for (const auto &[Key, Value] : Members)
    if (!(Value.is_string() ? Value.get_ref<const std::string &>().empty()
                            : Value.empty()))
      Object[Key] = Value;
  return Object;
}

template <typename Number> Json unlessZero(Number Value) {
  return Value == 0 ? Json() : Json(Value);
}

template <typename Range, typename Function>
Json array(const Range &Items, Function Convert) {
  Json Array = Json::array();
  for (const auto &Item : Items)
    Array.push_back(Convert(Item));
  return Array;
}

Json jsonOfRun(const Run &R) {
  return object({{"command", R.Command},
                 {"directory", R.Directory},
                 {"exit_status", R.ExitStatus},
                 {"wall_seconds", rounded(R.WallSeconds)},
                 {"user_seconds", rounded(R.UserSeconds)},
                 {"system_seconds", rounded(R.SystemSeconds)}});
}

Json jsonOfLine(const HotLine &L) {
  return object({{"line", L.Line},
                 {"callee", llvm::demangle(L.Callee)},
                 {"share", rounded(L.Share)}});
}

Json jsonOfHotspot(const Hotspot &H) {
  return object({{"function", llvm::demangle(H.Function)},
                 {"file", H.File},
                 {"line", unlessZero(H.Line)},
                 {"share", rounded(H.Share)},
                 {"module", H.Module},
                 {"lines", array(H.Lines, jsonOfLine)}});
}

Json jsonOfNote(const Note &N) {
  return object({{"file", N.Where.File},
                 {"line", unlessZero(N.Where.Line)},
                 {"column", unlessZero(N.Where.Column)},
                 {"message", N.Message}});
}

Json jsonOfSpeedup(const Speedup &S) {
  return {{"speedup", rounded(S.Estimate)},
          {"low", rounded(S.Low)},
          {"high", rounded(S.High)}};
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

Json jsonOfFinding(const Finding &F) {
  Json Object = object({{"rule", F.Rule},
                        {"file", F.Where.File},
                        {"line", F.Where.Line},
                        {"column", unlessZero(F.Where.Column)},
                        {"end_line", F.EndLine},
                        {"function", F.Function},
                        {"share", rounded(F.Share)},
                        {"message", F.Message},
                        {"notes", array(F.Evidence, jsonOfNote)},
                        {"safety", safetyName(F.safety()).str()}});
  if (!F.Fixes.empty())
    Object.update(jsonOfFix(F.Fixes.front()));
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

void writeJson(const Report &R, llvm::raw_ostream &Out) {
  Json Document = object(
      {{"evidence", evidenceName(R.Recorded).str()},
       {"bursts", unlessZero(R.Recorded.Bursts)},
       {"run", jsonOfRun(R.Recorded)},
       {"events", Json::array({{{"name", "cpu-clock"},
                                {"samples", R.Recorded.TimerInterrupts}}})},
       {"elsewhere", unlessZero(rounded(R.Time.Elsewhere))},
       {"unattributed", unlessZero(rounded(R.Time.Unattributed))},
       {"lost", unlessZero(rounded(R.Time.Lost))},
       {"warnings", R.Warnings}});
  // An empty list of these two is a result: we looked, and there are none.
  Document["hotspots"] = array(R.Time.Hotspots, jsonOfHotspot);
  Document["findings"] = array(R.Findings, [&](const Finding &F) {
    Json Object = jsonOfFinding(F);
    if (const Verdict *V = R.verdictOn(F))
      Object.update(jsonOfVerdict(*V));
    return Object;
  });
  if (R.Verified)
    Document.update(jsonOfVerification(*R.Verified, R.UndoPatch));
  // Escaping all but ASCII keeps control characters from a terminal.
  Out << Document.dump(2, ' ', /*ensure_ascii=*/true,
                       Json::error_handler_t::replace)
      << '\n';
}

} // namespace tma
