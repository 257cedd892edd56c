// The two texts are compared afresh each time, rather than by adding up the
// editor's changes. So an undo brings a finding back, and a change on disk is
// like any other.
//
// A shortest difference is seldom the one that the user made, since loops begin
// and end alike. So the lines that occur once in each text are matched first,
// then the lines between those, and then the tokens that are left. A new loop
// above an old one may still have taken the old one's `for (int`, so at last
// each run of changed tokens is slid along to where it reads best.
#include "advisor/lsp/Drift.h"

#include "advisor/edit/Diff.h"

#include "clang/Lex/Lexer.h"

using namespace llvm;

namespace tma::editor {
namespace {

/// It bounds the work of one keystroke.
constexpr size_t MostChanges = 1000;

std::vector<Span> tokensOf(const std::string &Text) {
  clang::LangOptions Language;
  std::vector<std::string> Includes;
  clang::LangOptions::setLangDefaults(Language, clang::Language::CXX, Triple(),
                                      Includes,
                                      clang::LangStandard::lang_cxx20);
  clang::Lexer Raw({}, Language, Text.data(), Text.data(),
                   Text.data() + Text.size());
  std::vector<Span> Tokens;
  for (clang::Token Next;
       Raw.LexFromRawLexer(Next), !Next.is(clang::tok::eof);) {
    const size_t End = Raw.getBufferLocation() - Text.data();
    Tokens.push_back({End - Next.getLength(), End});
  }
  return Tokens;
}

/// What is compared as one, from the coarsest to the finest.
enum class Grain { UniqueLine, Line, Token };

/// One of the two texts, and which of its tokens the other lacks.
class Side {
public:
  Side(StringRef Text, ArrayRef<Span> Tokens)
      : Changed(Tokens.size(), true), Text(Text), Tokens(Tokens) {}

  /// The lines or the single tokens in a range of tokens.
  std::vector<Span> split(Span Range, Grain Size) const {
    std::vector<Span> Pieces;
    for (size_t I = Range.Begin; I < Range.End; ++I)
      if (Pieces.empty() || Size == Grain::Token || startsLine(I))
        Pieces.push_back({I, I + 1});
      else
        ++Pieces.back().End;
    return Pieces;
  }

  /// Some tokens, as a line for the diff.
  std::string codeOf(Span Piece) const {
    std::string Code;
    for (size_t I = Piece.Begin; I < Piece.End; ++I)
      (Code += spelling(I)) += ' ';
    std::ranges::replace(Code, '\n', '\r');
    return Code + '\n';
  }

  void keep(Span Piece) {
    std::fill_n(Changed.begin() + ptrdiff_t(Piece.Begin),
                Piece.End - Piece.Begin, false);
  }

  /// A run can move on by a token if its first equals the one after it. Runs
  /// that meet on the way become one.
  void slideRuns() {
    const size_t Count = Changed.size();
    for (size_t Begin = 0, End = 0; Begin < Count; Begin = End) {
      End = Begin + 1;
      if (!Changed[Begin])
        continue;
      const auto Grow = [&] {
        while (Begin > 0 && Changed[Begin - 1])
          --Begin;
        while (End < Count && Changed[End])
          ++End;
      };
      const auto Up = [&] { Changed[--End] = false, Changed[--Begin] = true; };
      size_t Length = 0, Best = 0;
      for (Grow(); End - Begin != Length;) {
        Length = End - Begin;
        for (; Begin > 0 && spelling(Begin - 1) == spelling(End - 1); Grow())
          Up();
        for (Best = Begin; End < Count && spelling(Begin) == spelling(End);) {
          Changed[Begin++] = false, Changed[End++] = true;
          Grow();
          if (costOfCut(Begin) + costOfCut(End) <=
              costOfCut(Best) + costOfCut(Best + Length))
            Best = Begin;
        }
      }
      while (Begin > Best)
        Up();
    }
  }

  std::vector<bool> Changed;

private:
  StringRef spelling(size_t I) const {
    return Text.slice(Tokens[I].Begin, Tokens[I].End);
  }
  StringRef gapBefore(size_t I) const {
    return Text.slice(I == 0 ? 0 : Tokens[I - 1].End, Tokens[I].Begin);
  }
  bool startsLine(size_t I) const {
    return I == 0 || gapBefore(I).contains('\n');
  }

  /// People add and remove whole statements, and outer rather than inner ones.
  size_t costOfCut(size_t I) const {
    constexpr size_t WithinLine = 1000;
    if (I >= Tokens.size())
      return 0;
    if (!startsLine(I))
      return WithinLine;
    const size_t Indent = gapBefore(I).rsplit('\n').second.size();
    return 2 * Indent + (spelling(I) == "{" || spelling(I) == "}");
  }

  StringRef Text;
  ArrayRef<Span> Tokens;
};

/// Keeps the pieces that two ranges have in common, and then looks more closely
/// at what lies between those.
void match(Side &Old, Span From, Side &New, Span To, Grain Size) {
  std::vector<Span> OldPieces = Old.split(From, Size),
                    NewPieces = New.split(To, Size);
  if (OldPieces.empty() || NewPieces.empty())
    return;
  if (Size == Grain::UniqueLine) {
    StringMap<std::pair<unsigned, unsigned>> Counts;
    for (const Span Piece : OldPieces)
      ++Counts[Old.codeOf(Piece)].first;
    for (const Span Piece : NewPieces)
      ++Counts[New.codeOf(Piece)].second;
    constexpr std::pair Once(1U, 1U);
    erase_if(OldPieces, [&](Span P) { return Counts[Old.codeOf(P)] != Once; });
    erase_if(NewPieces, [&](Span P) { return Counts[New.codeOf(P)] != Once; });
  }
  std::string OldCode, NewCode;
  for (const Span Piece : OldPieces)
    OldCode += Old.codeOf(Piece);
  for (const Span Piece : NewPieces)
    NewCode += New.codeOf(Piece);

  const auto Refine = [&](size_t OldEnd, size_t NewEnd) {
    if (Size != Grain::Token)
      match(Old, {From.Begin, OldEnd}, New, {To.Begin, NewEnd},
            Grain(int(Size) + 1));
  };
  size_t I = 0, J = 0;
  const auto KeepUpTo = [&](size_t End) {
    for (; I < End; ++I, ++J) {
      Refine(OldPieces[I].Begin, NewPieces[J].Begin);
      Old.keep(OldPieces[I]);
      New.keep(NewPieces[J]);
      From.Begin = OldPieces[I].End;
      To.Begin = NewPieces[J].End;
    }
  };
  for (const Hunk &H :
       diffLines(OldCode, NewCode, /*Context=*/0, MostChanges)) {
    KeepUpTo(H.SkippedBefore);
    for (const DiffLine &Line : H.Lines)
      ++(Line.Mark == '-' ? I : J);
  }
  KeepUpTo(OldPieces.size());
  Refine(From.End, To.End);
}

} // namespace

Drift::Drift(std::string Earlier, std::string Later)
    : Before(std::move(Earlier)), After(std::move(Later)),
      Old(tokensOf(Before)), New(tokensOf(After)) {
  Side From(Before, Old), To(After, New);
  match(From, {0, Old.size()}, To, {0, New.size()}, Grain::UniqueLine);
  From.slideRuns();
  To.slideRuns();
  OldCode = From.codeOf({0, Old.size()});
  NewCode = To.codeOf({0, New.size()});
  ptrdiff_t Next = 0;
  for (const bool IsGone : From.Changed) {
    while (!IsGone && To.Changed[Next])
      ++Next;
    Image.push_back(IsGone ? -1 : Next++);
  }
}

Span Drift::tokensIn(Span Bytes) const {
  const auto First = std::ranges::upper_bound(Old, Bytes.Begin, {}, &Span::End);
  const auto Last =
      std::ranges::lower_bound(First, Old.end(), Bytes.End, {}, &Span::Begin);
  return {size_t(First - Old.begin()), size_t(Last - Old.begin())};
}

size_t Drift::offsetOf(unsigned Line, unsigned Column) const {
  return OldLines.offsetOf({int(Line) - 1, int(Column) - 1});
}

bool Drift::hasChanged(Span Bytes) const {
  const auto [First, End] = tokensIn(Bytes);
  for (size_t I = First; I < End; ++I)
    if (Image[I] < 0 || (I > First && Image[I] != Image[I - 1] + 1))
      return true;
  return false;
}

bool Drift::mayInclude(const Edit &E) const {
  const auto CodeOf = [](const std::string &Text) {
    const std::vector<Span> Tokens = tokensOf(Text);
    std::string Code = Side(Text, Tokens).codeOf({0, Tokens.size()});
    Code.pop_back();
    return Code;
  };
  const std::string Written = CodeOf(E.Text);
  return Written ==
             CodeOf(StringRef(Before).substr(E.Offset, E.Length).str()) ||
         (E.Length != 0 && hasChanged({E.Offset, E.Offset + E.Length})) ||
         StringRef(NewCode).count(Written) > StringRef(OldCode).count(Written);
}

std::optional<Span> Drift::follow(Span Bytes) const {
  const auto [First, End] = tokensIn(Bytes);
  if (First == End || hasChanged(Bytes))
    return std::nullopt;
  return Span{New[Image[First]].Begin, New[Image[End - 1]].End};
}

std::optional<Span> Drift::follow(unsigned Line, unsigned Column,
                                  unsigned LastLine) const {
  return follow(Span{offsetOf(Line, Column), OldLines.line(LastLine - 1).End});
}

std::optional<SourcePosition> Drift::follow(SourcePosition Where) const {
  const size_t Offset = offsetOf(Where.Line, Where.Column);
  const auto [First, End] =
      tokensIn({Offset, OldLines.line(Where.Line - 1).End});
  if (First == End || Image[First] < 0)
    return std::nullopt;
  const lsp::Position At = NewLines.positionOf(
      New[Image[First]].Begin + Offset - std::min(Offset, Old[First].Begin));
  Where.Line = At.line + 1;
  Where.Column = Where.Column == 0 ? 0 : At.character + 1;
  return Where;
}

std::optional<Note> Drift::follow(Note Remark) const {
  const size_t Offset = offsetOf(Remark.Where.Line, Remark.Where.Column);
  const std::optional<SourcePosition> Where = follow(Remark.Where);
  if (!Where)
    return std::nullopt;
  const Span Marked =
      follow(Span{Offset, Offset + Remark.Length}).value_or(Span{});
  Remark.Where = *Where;
  Remark.Length = Remark.Length == 0 ? 0 : Marked.End - Marked.Begin;
  return Remark;
}

std::optional<Finding> Drift::follow(const Finding &Was) const {
  const std::optional<Span> Code = follow(
      Was.Where.Line, Was.Where.Column, std::max(Was.EndLine, Was.Where.Line));
  if (!Code)
    return std::nullopt;
  Finding Is = Was;
  Is.Where = *follow(Was.Where);
  Is.EndLine = NewLines.positionOf(Code->End).line + 1;
  Is.Fixes.clear();
  return Is;
}

} // namespace tma::editor
