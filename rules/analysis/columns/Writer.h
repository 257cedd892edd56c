// Runs the rewrites of the converted slots for one layout, and learns meanwhile
// which types and functions the new text needs.
#pragma once

#include "rules/analysis/columns/Facts.h"

namespace tma::analysis::columns {

/// A member function that goes from the record to a stand-in for a reference.
struct MovedMethod {
  Part To = Part::Ref;
  std::string InClass;
  /// Its body, if that must wait until all the new types are complete.
  std::string Afterwards;
  bool operator==(const MovedMethod &) const = default;
};

class Writer {
public:
  Writer(const Facts &Known, const std::set<Slot> &Converted,
         const Layout &Table);

  /// Does all duties and rewrites. The edits are good unless there is a
  /// blocker.
  std::vector<Edit> run();

  bool isConverted(const Slot &S) const { return Converted.contains(S); }
  llvm::StringRef original(const Region &Where) const;
  /// With the rewrites within it, and the conversion around it if \p Converted.
  std::string text(const Region &Where, bool Converted = true);
  /// The spelling that is a part of the text being rewritten, or else
  /// \p InFile, if that text is no part of a macro either.
  Region choose(llvm::ArrayRef<Region> Spellings,
                const std::optional<Region> &InFile);

  /// Asks for a type, or for one of its members.
  void need(Part Owner, llvm::StringRef Member = "");
  bool needs(Part Owner, llvm::StringRef Member = "") const;
  /// The name of a type or a function that is thereby asked for.
  std::string type(Part Which);
  std::string function(llvm::StringRef Verb);

  void block(Note Why);
  /// At the text being rewritten.
  void block(llvm::StringRef Why);

  const Layout &Table;
  std::set<std::pair<Part, std::string>> Needs;
  std::vector<MovedMethod> Moved;
  std::optional<Note> Blocker;

private:
  /// Outer before inner, and from left to right.
  using Order = std::tuple<std::string, unsigned, int64_t, bool>;
  using Alternatives = std::vector<const Rewrite *>;

  Note noteOn(const Region &Where, llvm::StringRef Message) const;
  std::string render(const Alternatives &Same);
  std::vector<Edit> editsIn(const Region &Where, bool Converted);

  const Facts &Known;
  const std::set<Slot> &Converted;
  std::map<Order, Alternatives> Active;
  std::vector<const Rewrite *> UnderWay;
};

} // namespace tma::analysis::columns
