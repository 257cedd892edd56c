// What the units have to say, in a form that outlives their ASTs.
//
// Whether a pointer or a reference must change depends on all units, and the
// new text depends on the layout. So a unit leaves a graph of what flows where,
// and rewrites that are conditional on a node of it and are run later.
#pragma once

#include "rules/analysis/columns/Layout.h"
#include "rules/analysis/columns/Text.h"

#include <functional>

namespace tma::analysis::columns {

/// A node of the graph. Most are variables, parameters, members or results that
/// hold elements or refer to them. It is *converted* if a seed reaches it.
using Slot = std::string;

/// Converted in any case.
inline const Slot Always = "always";
/// All std::vectors of the record change together, and likewise each other
/// kind of standard container.
inline const Slot Vectors = "std::vector", StdArrays = "std::array",
                  Spans = "std::span", Buffers = "std::unique_ptr";

inline bool isOfContainers(const Slot &S) { return S.starts_with("std::"); }

/// In new text, the place for the new types, if the record's end will not do.
constexpr llvm::StringRef DefinitionsMark = "\1";

class Writer;

/// Text that is worked out once the slots and the layout are known.
class Code {
public:
  Code(std::string Text)
      : Make([Text = std::move(Text)](Writer &) { return Text; }) {}
  Code(const char *Text) : Code(std::string(Text)) {}
  template <std::invocable<Writer &> Function>
    requires(!std::same_as<Function, Code>)
  Code(Function Make) : Make(std::move(Make)) {}

  std::string operator()(Writer &Out) const { return Make(Out); }
  friend Code operator+(const Code &Left, const Code &Right) {
    return [Left, Right](Writer &Out) { return Left(Out) + Right(Out); };
  }

private:
  std::function<std::string(Writer &)> Make;
};

struct Rewrite {
  Slot If;
  Region Where;
  /// An implicit conversion has the text of its operand, and goes around it.
  bool IsConversion = false;
  Code New;
};

/// Something to check or to generate if a slot is converted.
struct Duty {
  Slot If;
  std::function<void(Writer &)> Do;
};

struct Facts {
  std::map<Slot, std::set<Slot>> Flows;
  std::set<Slot> Seeds;
  /// Whether a hot loop walks something that has a slot.
  bool HasArray = false;
  std::vector<Rewrite> Rewrites;
  std::vector<Duty> Duties;
  /// The files that regions refer to.
  std::map<std::string, std::string> Texts;
  /// The ends of `struct T;`, where the new types may have to be declared too.
  std::vector<Region> Announcements;
  /// Functions whose bodies matter if a slot is converted, by identifier.
  std::set<std::pair<Slot, std::string>> Followed;
  /// Identifiers that a new name could clash with.
  std::set<std::string> Taken;

  std::set<Slot> converted() const;
};

} // namespace tma::analysis::columns
