// A listing for the terminal.
//
//    total    own
//    90.0%  90.0%     14 |       sum += a[y][x];
//                        |       ^ ~80% DRAM latency
#include "advisor/annotate/Listing.h"
#include "advisor/report/Figures.h"
#include "advisor/report/Terminal.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

/// Of the function's time.
constexpr double StandsOut = 0.1;
constexpr unsigned ShareColumns = 16;

std::string shareText(double Share) {
  return Share <= 0       ? ""
         : Share < 0.0005 ? "<0.1%"
                          : formatv("{0:P1}", Share).str();
}

class ListingWriter {
public:
  ListingWriter(const Listing &L, raw_ostream &Out) : L(L), Out(Out) {}

  void write() {
    Out << Styled(Style::Bold, L.Signature) << '\n'
        << printable(formatv("  {0}: {1:P1} with its calls, {2:P1} in its own "
                             "code{3}{4}",
                             L.Place, L.Total.Share, L.Own,
                             L.Cause.empty() ? "" : ", which is ", L.Cause)
                         .str())
        << '\n';
    IsMarked = StringRef(L.Cause).starts_with(ModelledMark);
    writeSource();
    writeAssembly();
    if (IsMarked)
      Out << '\n' << Styled(Style::Faint, "  " + ModelledKey) << '\n';
    if (!L.Remarks.empty())
      Out << '\n';
    for (const std::string &Remark : L.Remarks)
      writeMessage(Out, Severity::Note, Remark);
  }

private:
  void writeHeading(const Twine &Columns) {
    Out << '\n'
        << Styled(Style::Faint, "   total     own   line " + Columns) << '\n';
  }

  void writeGap() {
    Out.indent(ShareColumns + 4) << Styled(Style::Faint, "...") << '\n';
  }

  /// \p Margin stands between the line's number and the text.
  void writeRow(const ListedRow &Row, const std::string &Margin,
                ArrayRef<std::string> Notes) {
    const bool IsHot =
        Row.Total.Share > 0 && Row.Total.Share >= StandsOut * L.Total.Share;
    Out << Styled(IsHot ? Style::Error : Style::Plain,
                  formatv("{0,8}{1,8}", shareText(Row.Total.Share),
                          shareText(Row.Own)))
        << Styled(
               Style::Faint,
               formatv("{0,7} {1}", Row.Line ? utostr(Row.Line) : "", Margin))
        << Styled(IsHot ? Style::Bold : Style::Plain,
                  (Row.Text.empty() ? "" : " ") + Row.Text)
        << '\n';

    std::string Bars = Margin;
    std::ranges::replace_if(Bars, [](char C) { return C != '|'; }, ' ');
    const size_t Indent = Row.Text.size() - StringRef(Row.Text).ltrim().size();
    for (const std::string &Note : Notes) {
      IsMarked |= StringRef(Note).starts_with(ModelledMark);
      Out.indent(ShareColumns + 8) << Styled(Style::Faint, Bars);
      Out.indent(Indent + 3) << Styled(Style::Note, "^ " + Note) << '\n';
    }
  }

  void writeSource() {
    const ListedLine *Last = nullptr;
    for (const ListedLine &Row : L.Source) {
      if (!Last || Last->File != Row.File)
        writeHeading("  " + Row.File);
      else if (Row.AfterGap)
        writeGap();
      Last = &Row;
      std::vector<std::string> Notes = Row.Notes;
      for (const ListedLine::Callee &C : Row.Callees)
        Notes.push_back(shareText(C.Share) + " in " + C.Name);
      writeRow(Row, "|", Notes);
    }
  }

  void writeAssembly() {
    unsigned Depth = 0, Digits = 0;
    for (const ListedInstruction &Row : L.Assembly) {
      Depth = std::max(Depth, Row.Depth);
      Digits = std::max<unsigned>(Digits, utohexstr(Row.Address).size());
    }
    const ListedInstruction *Last = nullptr;
    for (const ListedInstruction &Row : L.Assembly) {
      if (!Last || Last->Within != Row.Within)
        writeHeading(" assembly" +
                     (Row.Within.empty() ? "" : ", inlined in " + Row.Within));
      else if (Row.AfterGap)
        writeGap();
      Last = &Row;
      writeRow(Row,
               " " + utohexstr(Row.Address, /*LowerCase=*/true, Digits) + " " +
                   std::string(Row.Depth, '|') +
                   std::string(Depth - Row.Depth, ' '),
               Row.Notes);
    }
  }

  const Listing &L;
  raw_ostream &Out;
  bool IsMarked = false;
};

} // namespace

void writeListing(const Listing &L, raw_ostream &Out) {
  ListingWriter(L, Out).write();
}

} // namespace tma
