// Symbols, paths and source text are anybody's, and reach the page only within
// one JSON document. That is ASCII with no `<`, so it cannot end its element;
// the scripts make text nodes of it, never markup; and the page's policy lets
// no other script run and no request leave.
#include "advisor/html/Html.h"

#include "advisor/html/PageData.h"
#include "advisor/report/Terminal.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/SHA256.h"

using namespace llvm;

namespace tma {

/// The build makes these of page/.
extern const char PageMarkup[], PageStyle[], PageScript[], PageLicences[];

namespace {

/// A browser hides control characters, and lets some reverse the text.
void makePrintable(js::Json &Value) {
  if (Value.is_string())
    Value =
        join(map_range(split(Value.get_ref<std::string &>(), '\n'), printable),
             "\n");
  else if (Value.is_structured())
    for (js::Json &Part : Value)
      makePrintable(Part);
}

std::string embeddable(js::Json Data) {
  makePrintable(Data);
  const std::string Text = Data.dump(-1, ' ', /*ensure_ascii=*/true,
                                     js::Json::error_handler_t::replace);
  return join(split(Text, '<'), "\\u003c");
}

/// --fix has edited the files by now.
SourceTexts originalsOf(const Report &R) {
  SourceTexts Originals = R.Sources;
  if (R.Verified)
    for (const FileChange &Change : R.Verified->Changes)
      Originals.emplace(Change.Path, Change.Before);
  return Originals;
}

} // namespace

void writeHtml(const Report &R, const Profile &P,
               ArrayRef<std::string> Binaries, raw_ostream &Out) {
  const CostMap Costs(P);
  Annotator Lister(Costs, {R.Directory, Binaries, originalsOf(R)});
  js::Json Data = js::summaryData(R);
  Data.update(js::findingsData(R));
  Data.update(js::codeData(Costs, Lister));
  Data["licences"] = std::string(PageLicences);

  const StringRef Script = PageScript;
  const std::map<StringRef, std::string> Slots = {
      {"style", PageStyle},
      {"script", PageScript},
      {"script hash",
       encodeBase64(SHA256::hash(arrayRefFromStringRef(Script)))},
      {"data", embeddable(std::move(Data))}};
  for (StringRef Rest = PageMarkup; !Rest.empty();) {
    const auto [Markup, More] = Rest.split("{{");
    const auto [Slot, After] = More.split("}}");
    Out << Markup;
    if (!Slot.empty())
      Out << Slots.at(Slot);
    Rest = After;
  }
}

} // namespace tma
