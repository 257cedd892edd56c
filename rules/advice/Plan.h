// A fix that spans translation units. A rule sees one unit, so it attaches a
// plan to its Fix, and the host takes the plan through every unit that can see
// the subject: gather() in each, then settle(), then edit() in each.
//
// A plan outlives the AST that it came from, so it holds plain data. Its
// members are never called at the same time, and units come in a fixed order. A
// file that is compiled in several ways comes once for each.
#pragma once

#include "rules/advice/Site.h"
#include "rules/advice/Subject.h"

namespace tma {

/// What a plan does to one unit, with its headers.
struct UnitEdits {
  /// Equal edits count once, also within a unit; others that overlap block the
  /// fix. Insertions at one offset keep their order.
  std::vector<Edit> Edits;
  /// Declarations besides the subjects whose meaning changes, such as the
  /// parameters that an array is passed to. Like the subjects, they must not be
  /// named in an inactive #if branch, installed, or exported by a library.
  std::vector<const clang::NamedDecl *> Changed;
  /// Why the fix cannot be made.
  std::optional<Note> Blocker;
};

class Plan {
public:
  /// The findings of one rule with the same first subject are merged into the
  /// hottest. \p Variant tells the alternatives for that subject apart.
  explicit Plan(std::vector<Subject> Subjects, std::string Variant = "")
      : Subjects(std::move(Subjects)), Variant(std::move(Variant)) {}
  virtual ~Plan() = default;

  /// Learns what one unit does with the subjects, which it may not declare.
  virtual void gather(const UnitContext & /*Unit*/) {}

  /// Functions and globals, by identifier, whose definitions and uses are yet
  /// to be seen. The units that mention them are gathered too, and then this is
  /// asked again. Every unit mentions "*".
  virtual std::vector<std::string> namesToFollow() const { return {}; }

  /// Decides on the change now that all is gathered, or returns the blocker. It
  /// may reword the fix and add assumptions. A blocker without a message says
  /// that the whole program does not bear the finding out, and drops it.
  virtual std::optional<Note> settle(Fix & /*Draft*/) { return std::nullopt; }

  /// Called for each unit that was gathered.
  virtual UnitEdits edit(const UnitContext &Unit) = 0;

  /// Whether the ASTs and contexts must all stay alive from gather() to the
  /// last edit(). Fewer units are then allowed.
  virtual bool keepsUnits() const { return false; }

  /// Whether `P->X` stays right as it is, also where no build compiles it.
  virtual bool keepsFieldAccesses() const { return false; }

  const std::vector<Subject> Subjects;
  const std::string Variant;
};

} // namespace tma
