// Holds a parse with guessed flags against the debug info. A missing -D shows
// as code on lines that the parse skipped, or as an array or a constant of
// another size, and either tells which flag would explain it.
#pragma once

#include "advisor/project/parse/Attempt.h"

namespace tma {

struct Discrepancy {
  /// A clause that says what differs.
  std::string Description;
  /// A flag that may remove it; empty if none comes to mind.
  std::string Remedy;
};

class GuessCheck {
public:
  GuessCheck(const Project &P, const UnitInfo &Unit);

  /// The first way in which a parse without errors differs from the binary.
  std::optional<Discrepancy> compare(const Attempt &Parsed) const;

  /// A declaration's file, line and name.
  using Key = std::tuple<std::string, unsigned, std::string>;

  /// The numbers that a declaration fixes. Zero stands for unknown.
  struct Shape {
    /// The bounds of its arrays, outermost first, or its value if a constant.
    std::vector<uint64_t> Numbers;
    /// The size of the class that it, or its element, is an object of.
    uint64_t ClassBytes = 0;
    bool operator==(const Shape &) const = default;
  };

private:
  std::optional<Discrepancy> compareLines(const Attempt &Parsed) const;

  std::map<std::string, std::set<unsigned>> LinesWithCode;
  std::map<Key, Shape> Shapes;
};

} // namespace tma
