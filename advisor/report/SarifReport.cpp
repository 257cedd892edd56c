// The report as SARIF 2.1.0, for code review. Clang's own writer cannot express
// fixes. SARIF counts characters where we count bytes, and a byte order mark is
// no part of its text.
#include "advisor/report/Diagnostics.h"
#include "advisor/report/Json.h"
#include "advisor/report/Names.h"
#include "advisor/report/Wording.h"
#include "advisor/report/Writers.h"
#include "rules/advice/Advise.h"

#include "llvm/Support/Base64.h"
#include "llvm/Support/JSON.h"

using namespace tma::js;
using llvm::StringRef;

namespace tma {
namespace {

constexpr auto RootId = "SRCROOT";

std::string uriOf(StringRef Path) {
  std::string Uri = Path.starts_with('/') ? "file://" : "";
  for (const char C : Path)
    Uri += llvm::isAlnum(C) || StringRef("/-._~").contains(C)
               ? std::string(1, C)
               : "%" + llvm::toHex(StringRef(&C, 1));
  return Uri;
}

/// A single brace would open a placeholder.
Json message(StringRef Text) {
  std::string Escaped;
  for (const char C : Text)
    Escaped.append(C == '{' || C == '}' ? 2 : 1, C);
  return {{"text", Escaped}};
}

/// A text that is not UTF-8 is taken to have a byte for each character.
class Characters {
public:
  explicit Characters(StringRef Text)
      : Text(Text), IsUnicode(llvm::json::isUTF8(Text)),
        Start(Text.starts_with("\xEF\xBB\xBF") ? 3 : 0) {}

  size_t between(size_t Begin, size_t End) const {
    return llvm::count_if(Text.slice(std::max(Begin, Start), End), [&](char C) {
      return !IsUnicode || (C & 0xC0) != 0x80;
    });
  }

  Json region(size_t Begin, size_t End) const {
    return {{"startLine", lineAt(Begin)},
            {"startColumn", columnAt(Begin)},
            {"endLine", lineAt(End)},
            {"endColumn", columnAt(End)}};
  }

  const StringRef Text;
  const bool IsUnicode;

private:
  size_t lineAt(size_t Offset) const {
    return Text.take_front(Offset).count('\n') + 1;
  }
  size_t columnAt(size_t Offset) const {
    return between(Text.take_front(Offset).rfind('\n') + 1, Offset) + 1;
  }

  const size_t Start;
};

class SarifWriter {
public:
  SarifWriter(const Report &R, llvm::ArrayRef<RuleDescription> Rules)
      : R(R), Rules(Rules) {}

  Json run(StringRef Version) const {
    const Json Driver = {{"name", "tma-advise"},
                         {"semanticVersion", Version.str()},
                         {"rules", array(Rules, rule)}};
    const Json Invocation = {
        {"executionSuccessful", !R.VerifyFailed && !R.FixFailed},
        {"toolExecutionNotifications", array(R.Warnings, [](StringRef Text) {
           return Json{{"level", "warning"}, {"message", message(Text)}};
         })}};
    const std::string Root = uriOf(StringRef(R.Root).rtrim('/').str() + "/");
    return {{"tool", {{"driver", Driver}}},
            {"invocations", Json::array({Invocation})},
            {"originalUriBaseIds", {{RootId, {{"uri", Root}}}}},
            {"columnKind", "unicodeCodePoints"},
            {"results",
             array(R.Findings, [&](const Finding &F) { return result(F); })}};
  }

private:
  static Json rule(const RuleDescription &Rule) {
    const StringRef Opening = StringRef(Rule.Explanation).split("\n\n").first;
    return {{"id", Rule.Name},
            {"shortDescription", message(Rule.Summary)},
            {"fullDescription",
             message(llvm::join(llvm::split(Opening.trim(), '\n'), " "))},
            {"help", message(Rule.Explanation)},
            {"defaultConfiguration", {{"level", "warning"}}},
            {"properties", {{"tags", Json::array({"performance"})}}}};
  }

  Characters textOf(const std::string &File) const {
    const auto Found = R.Sources.find(File);
    return Characters(Found == R.Sources.end() ? StringRef() : Found->second);
  }

  /// Code scanning knows a file by its path within the repository.
  Json artifact(StringRef File) const {
    return object({{"uri", uriOf(pathFrom(R.Root, File))},
                   {"uriBaseId", isBelow(File, R.Root) ? RootId : ""}});
  }

  /// Without a \p Length, it reaches to the end of \p EndLine.
  Json physicalLocation(const SourcePosition &Where, unsigned Length,
                        unsigned EndLine) const {
    const Characters File = textOf(Where.File);
    const size_t Begin = offsetOf(Where, File.Text);
    const size_t LineEnd = File.Text.find_first_of(
        "\r\n", std::max(Begin, offsetOf({.Line = EndLine}, File.Text)));
    return {{"artifactLocation", artifact(Where.File)},
            {"region",
             File.Text.empty()
                 ? Json{{"startLine", std::max(Where.Line, 1U)}}
                 : File.region(Begin, Length ? Begin + Length : LineEnd)}};
  }

  Json replacement(const Edit &E) const {
    const Characters File = textOf(E.File);
    if (!File.IsUnicode || !llvm::json::isUTF8(E.Text))
      return {{"deletedRegion",
               {{"byteOffset", E.Offset}, {"byteLength", E.Length}}},
              {"insertedContent", {{"binary", llvm::encodeBase64(E.Text)}}}};
    Json Region = File.region(E.Offset, E.Offset + E.Length);
    Region["charOffset"] = File.between(0, E.Offset);
    Region["charLength"] = File.between(E.Offset, E.Offset + E.Length);
    return {{"deletedRegion", Region}, {"insertedContent", {{"text", E.Text}}}};
  }

  Json fix(const Fix &F) const {
    std::map<std::string, Json> ByFile;
    for (const Edit &E : coalesced(F.Edits))
      ByFile[E.File].push_back(replacement(E));
    return {{"description", message(F.Title)},
            {"artifactChanges", array(ByFile, [&](const auto &Entry) {
               return Json{{"artifactLocation", artifact(Entry.first)},
                           {"replacements", Entry.second}};
             })}};
  }

  Json properties(const Finding &F) const {
    const Verdict *V = R.verdictOn(F);
    const bool Paid = V && V->Result == Verdict::Kind::Faster;
    return object({{"share", toFourPlaces(F.Share)},
                   {"safety", safetyName(F.safety()).str()},
                   {"speedup", Paid ? number(V->Measured->Estimate) : Json()}});
  }

  Json result(const Finding &F) const {
    // Code scanning shows only the places that the message links to.
    std::string Text = headlineOf(R, F);
    Json Related = Json::array();
    for (const Note &N : notesOf(R, F)) {
      Text += '\n' + N.Message;
      if (N.Where == F.Where)
        continue;
      Text +=
          llvm::formatv(" ([line {0}]({1}))", N.Where.Line, Related.size() + 1);
      Related.push_back(
          {{"id", Related.size() + 1},
           {"message", message(N.Message)},
           {"physicalLocation", physicalLocation(N.Where, N.Length, 0)}});
    }
    const Json Place = object(
        {{"physicalLocation", physicalLocation(F.Where, 0, F.EndLine)},
         {"logicalLocations",
          F.Function.empty()
              ? Json()
              : Json::array({{{"name", F.Function}, {"kind", "function"}}})}});
    const auto *Rule = llvm::find_if(
        Rules, [&](const RuleDescription &D) { return D.Name == F.Rule; });
    const Fix *Offered = offeredFix(R, F);
    return object(
        {{"ruleId", F.Rule},
         {"ruleIndex", Rule == Rules.end() ? -1 : Rule - Rules.begin()},
         {"level", "warning"},
         {"rank", std::round(std::clamp(F.Share, 0.0, 1.0) * 100)},
         {"message", message(Text)},
         {"locations", Json::array({Place})},
         {"relatedLocations", Related},
         {"fixes", Offered ? Json::array({fix(*Offered)}) : Json()},
         {"properties", properties(F)}});
  }

  const Report &R;
  llvm::ArrayRef<RuleDescription> Rules;
};

} // namespace

void writeSarif(const Report &R, llvm::ArrayRef<RuleDescription> Rules,
                StringRef Version, llvm::raw_ostream &Out) {
  Out << dump({{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/"
                           "errata01/os/schemas/sarif-schema-2.1.0.json"},
               {"version", "2.1.0"},
               {"runs", Json::array({SarifWriter(R, Rules).run(Version)})}});
}

} // namespace tma
