#include "advisor/report/Terminal.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Unicode.h"

using namespace llvm;

namespace tma {
namespace {

Glyph standIn(std::string Shown, unsigned Bytes) {
  const unsigned Columns = Shown.size();
  return {std::move(Shown), Bytes, Columns};
}

StringRef escapeFor(Style Look) {
  switch (Look) {
  case Style::Plain:
    return "";
  case Style::Bold:
    return "\033[1m";
  case Style::Faint:
    return "\033[2m";
  case Style::Error:
    return "\033[1;31m";
  case Style::Warning:
    return "\033[1;35m";
  case Style::Note:
    return "\033[1;36m";
  case Style::Good:
    return "\033[32m";
  case Style::Bad:
    return "\033[31m";
  case Style::Title:
    return "\033[1;32m";
  }
  llvm_unreachable("unknown style");
}

Styled labelFor(Severity Level) {
  switch (Level) {
  case Severity::Error:
    return {Style::Error, "error: "};
  case Severity::Warning:
    return {Style::Warning, "warning: "};
  case Severity::Note:
    return {Style::Note, "note: "};
  }
  llvm_unreachable("unknown severity");
}

} // namespace

Glyph firstGlyph(StringRef Text) {
  if (isPrint(Text.front()) || Text.front() == '\t')
    return {{Text.front()}};

  const UTF8 *Next = Text.bytes_begin();
  UTF32 Character = 0;
  if (convertUTF8Sequence(&Next, Text.bytes_end(), &Character,
                          strictConversion) != conversionOK)
    return standIn("<" + toHex(Text.take_front()) + ">", 1);

  const StringRef Encoded = Text.take_front(Next - Text.bytes_begin());
  const int Columns = sys::unicode::columnWidthUTF8(Encoded);
  // Formatting characters include those that reverse the direction of text.
  if (Columns < 0 || sys::unicode::isFormatting(static_cast<int>(Character)))
    return standIn(formatv("<U+{0:X-4}>", Character), Encoded.size());
  return {Encoded.str(), static_cast<unsigned>(Encoded.size()),
          static_cast<unsigned>(Columns)};
}

std::string printable(StringRef Text) {
  std::string Shown;
  while (!Text.empty()) {
    const Glyph G = firstGlyph(Text);
    Shown += G.Shown;
    Text = Text.drop_front(G.Bytes);
  }
  return Shown;
}

unsigned columnsOf(StringRef Text) {
  unsigned Columns = 0;
  while (!Text.empty()) {
    const Glyph G = firstGlyph(Text);
    Columns += G.Columns;
    Text = Text.drop_front(G.Bytes);
  }
  return Columns;
}

std::string clipped(StringRef Text, unsigned Columns) {
  if (columnsOf(Text) <= Columns)
    return printable(Text);
  constexpr StringLiteral Ellipsis = "...";
  std::string Shown;
  for (unsigned Used = Ellipsis.size();;) {
    const Glyph G = firstGlyph(Text);
    Used += G.Columns;
    if (Used > Columns)
      return Shown + Ellipsis.str();
    Shown += G.Shown;
    Text = Text.drop_front(G.Bytes);
  }
}

std::vector<std::string> wrapped(StringRef Text, unsigned Columns) {
  std::vector<std::string> Lines;
  unsigned Used = 0;
  for (const StringRef Word : split(Text, ' ')) {
    Used += 1 + columnsOf(Word);
    if (!Lines.empty() && Used <= Columns) {
      Lines.back() += " " + Word.str();
    } else {
      Lines.push_back(Word.str());
      Used = columnsOf(Word);
    }
  }
  return Lines;
}

raw_ostream &operator<<(raw_ostream &Out, const Styled &S) {
  if (!Out.colors_enabled() || S.Look == Style::Plain || S.Text.empty())
    return Out << printable(S.Text);
  return Out << escapeFor(S.Look) << printable(S.Text) << "\033[0m";
}

void writeMessage(raw_ostream &Out, Severity Level, const Twine &Message,
                  StringRef Where) {
  Out << Styled(Style::Bold, Where + ": ") << labelFor(Level);
  const std::string Text = Message.str();
  ListSeparator Indent("  ");
  for (const StringRef Line : split(StringRef(Text).rtrim('\n'), '\n'))
    Out << Indent << printable(Line) << '\n';
}

} // namespace tma
