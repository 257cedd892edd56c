#include "advisor/lsp/Drift.h"

#include <gtest/gtest.h>
#include <random>

using namespace llvm;

namespace tma::editor {
namespace {

template <typename Range> auto pick(const Range &From, std::mt19937 &Random) {
  return From[Random() % std::size(From)];
}

struct Character {
  StringRef Bytes;
  /// In the order of Encoding.
  std::array<int, 3> Units;
};

TEST(Lines, PositionsAreThoseThatWereCountedWhileTyping) {
  constexpr Character Alphabet[] = {
      {"a", {1, 1, 1}},  {"\t", {1, 1, 1}}, {"é", {2, 1, 1}},
      {"世", {3, 1, 1}}, {"😀", {4, 2, 1}}, {"\xE9 ", {2, 2, 2}},
      {"\n", {}},        {"\r\n", {}},      {"\r", {}}};
  std::mt19937 Random(1);
  for (int Round = 0; Round < 300; ++Round) {
    const auto Units = Encoding(Round % 3);
    std::string Text;
    std::map<size_t, lsp::Position> Expected = {{0, {}}};
    for (lsp::Position At; Text.size() < 60; Expected[Text.size()] = At) {
      const Character Next = pick(Alphabet, Random);
      if (Text.ends_with('\r') && Next.Bytes == "\n")
        continue;
      Text += Next.Bytes;
      const int Width = Next.Units[Round % 3];
      At = Width ? lsp::Position(At.line, At.character + Width)
                 : lsp::Position(At.line + 1);
    }
    const Lines Positions(Text, Units);
    for (const auto &[Offset, At] : Expected) {
      ASSERT_EQ(Positions.positionOf(Offset), At) << Text;
      ASSERT_EQ(Positions.offsetOf(At), Offset) << Text;
    }
  }
}

TEST(Lines, WhatIsOutOfRangeIsClamped) {
  const Lines Positions("ab\r\n😀", Encoding::Utf16);
  EXPECT_EQ(Positions.offsetOf({0, 99}), 2U);
  EXPECT_EQ(Positions.offsetOf({1, 1}), 8U);
  EXPECT_EQ(Positions.offsetOf({99, 0}), 8U);
  EXPECT_EQ(Positions.offsetOf({-1, -1}), 0U);
  EXPECT_EQ(Positions.positionOf(99), lsp::Position(1, 2));
}

/// Statements that begin and end alike, as in real code.
class Author {
public:
  explicit Author(unsigned Seed) : Random(Seed) {}

  std::string statement() {
    const std::string Name = "v" + utostr(Names++);
    const std::string Choices[] = {
        loop(Name), "  " + Name + " += 1;\n", "  // é😀 " + Name + "\n", "\n",
        "  if (" + Name + ") {\n    return \"世" + Name + "\";\n  }\n"};
    return pick(Choices, Random);
  }

  static std::string loop(const std::string &Name) {
    return "  for (int i = 0; i < n; ++i) {\n"
           "    for (int j = 0; j < n; ++j) {\n"
           "      sum += " +
           Name + "[j][i];\n    }\n  }\n";
  }

  /// Adds, removes and replaces some.
  void revise(std::vector<std::string> &Block) {
    for (unsigned Edits = Random() % 4; Edits-- > 0;) {
      const auto At = Block.begin() + ptrdiff_t(Random() % (Block.size() + 1));
      if (At == Block.end() || Random() % 2)
        Block.insert(At, statement());
      else if (Random() % 2)
        Block.erase(At);
      else
        *At = statement();
    }
  }

  /// The same tokens, with other white space and comments between them.
  std::string reformat(StringRef Code) {
    constexpr StringRef Gaps[] = {" ", " ", "\t", "\r\n", " /* é😀 */ "};
    std::string Text;
    for (const char C : Code)
      Text += C == ' ' ? pick(Gaps, Random) : StringRef(&C, 1);
    return Text;
  }

  std::mt19937 Random;

private:
  unsigned Names = 0;
};

/// A hot loop among other statements, before and after those were revised.
struct Revision : Author {
  explicit Revision(unsigned Seed) : Author(Seed) {
    for (auto [Old, New] :
         {std::tie(OldAbove, NewAbove), {OldBelow, NewBelow}}) {
      std::vector<std::string> Block(Random() % 5);
      std::ranges::generate(Block, [&] { return statement(); });
      Old = join(Block, "");
      revise(Block);
      New = join(Block, "");
    }
  }

  /// What becomes of the hot loop if it is replaced by \p Code.
  std::optional<Span> follow(const std::string &Code) const {
    return Drift(OldAbove + Hot + OldBelow, NewAbove + Code + NewBelow)
        .follow(Span{OldAbove.size(), OldAbove.size() + Hot.size()});
  }

  const std::string Hot = loop("hot");
  std::string OldAbove, OldBelow, NewAbove, NewBelow;
};

TEST(Drift, CodeIsFollowedThroughEditsAroundIt) {
  for (unsigned Seed = 0; Seed < 2000; ++Seed) {
    const Revision R(Seed);
    const size_t Begin = R.NewAbove.size();
    ASSERT_EQ(R.follow(R.Hot), Span(Begin + 2, Begin + R.Hot.size() - 1))
        << Seed;
  }
}

TEST(Drift, LayoutAndCommentsAreNoChange) {
  for (unsigned Seed = 0; Seed < 500; ++Seed) {
    Revision R(Seed);
    R.NewAbove = "\uFEFF" + R.OldAbove + "/* 世 */";
    R.NewBelow = R.OldBelow;
    const std::string Code = R.reformat(StringRef(R.Hot).trim()) + "\n";
    const size_t Begin = R.NewAbove.size();
    ASSERT_EQ(R.follow(Code), Span(Begin, Begin + Code.size() - 1)) << Seed;
  }
}

TEST(Drift, ChangedCodeIsNeverFollowed) {
  constexpr StringRef Typed[] = {" x ", ";", "{", "}", " 1 ", "\n  ++i;\n"};
  for (unsigned Seed = 0; Seed < 2000; ++Seed) {
    Revision R(Seed);
    std::string Code = R.Hot;
    // Between the first tokens of the two loops' bodies and the last semicolon.
    const size_t First = Code.find("(int"), Last = Code.rfind(';');
    const size_t At = First + R.Random() % (Last - First);
    if (Code[At] != ' ' && Code[At] != '\n' && Seed % 2)
      Code.erase(At, 1);
    else
      Code.insert(At, pick(Typed, R.Random));
    ASSERT_EQ(R.follow(Code), std::nullopt) << Seed;
  }
}

TEST(Drift, APositionKeepsToItsToken) {
  const Drift Moved("a = b + c;\nd;", "// é\n/*é*/ a = x +\n  c;\nd;");
  EXPECT_EQ(Moved.follow(SourcePosition{"", 1, 1}), SourcePosition("", 2, 8));
  EXPECT_EQ(Moved.follow(SourcePosition{"", 1, 9}), SourcePosition("", 3, 3));
  EXPECT_EQ(Moved.follow(SourcePosition{"", 2, 0}), SourcePosition("", 4, 0));
  EXPECT_EQ(Moved.follow(SourcePosition{"", 1, 5}), std::nullopt);
  EXPECT_EQ(Moved.follow(SourcePosition{"", 9, 1}), std::nullopt);
  EXPECT_FALSE(Moved.isSameCode());
}

TEST(Drift, AnEditIsSeenThoughItKeepsTheOldCodeAsAFallback) {
  const std::string Before = "a(); slow();";
  const Edit Guard{"", 5, 7, "if (ok) fast(); else slow();"};
  EXPECT_TRUE(Drift(Before, "a();\nif (ok)\n  fast();\nelse\n  slow();")
                  .mayInclude(Guard));
  EXPECT_FALSE(Drift(Before, "a(); b(); slow();").mayInclude(Guard));
  EXPECT_FALSE(
      Drift(Before, "a(); b(); slow();").mayInclude({"", 5, 0, "c();"}));
  EXPECT_TRUE(
      Drift(Before, "a(); c(); slow();").mayInclude({"", 5, 0, "c();"}));
}

TEST(Drift, AnyBytesAreCompared) {
  constexpr StringRef Pieces[] = {"a",   " ",  "\n",   "\r",     "\\\n",
                                  "\"",  "/*", "*/",   "//",     "R\"(",
                                  ")\"", "#",  "\xFF", {"\0", 1}};
  std::mt19937 Random(2);
  const auto Noise = [&] {
    std::string Text;
    while (Random() % 16)
      Text += pick(Pieces, Random);
    return Text;
  };
  for (int Round = 0; Round < 3000; ++Round) {
    const std::string Before = Noise(), After = Noise();
    ASSERT_TRUE(Drift(Before, Before).isSameCode());
    const Drift Moved(Before, After);
    for (size_t I = 0; I < Before.size(); ++I)
      if (const std::optional<Span> Now = Moved.follow(Span{I, I + 1}))
        ASSERT_TRUE(StringRef(Before).contains(
            StringRef(After).slice(Now->Begin, Now->End)));
  }
}

} // namespace
} // namespace tma::editor
