// What one plan has come to while it is taken through the units.
#pragma once

#include "rules/advice/Codebase.h"
#include "rules/advice/Plan.h"
#include "rules/advice/UnseenCode.h"

#include <set>

namespace tma {

/// The name by which --assume admits that no other project relies on a layout.
constexpr llvm::StringLiteral PrivateLayout = "private-layout";

class Rollout {
public:
  Rollout(Fix &Draft, SourcePosition Where, Codebase &Code)
      : Draft(Draft), Steps(*Draft.Pending), Where(std::move(Where)),
        Code(Code) {}

  /// Adds the units that it has come to need, and returns those.
  UnitList widen();
  const UnitList &units() const { return Units; }
  bool keepsUnits() const { return Steps.keepsUnits(); }

  void gather(const UnitContext &Context) { Steps.gather(Context); }
  void settle();
  void edit(const CodeUnit &Unit, const UnitContext &Context,
            const UnseenCode &Unseen);
  /// The fix has all its edits now.
  void finish();
  const std::vector<Edit> &edits() const { return Draft.Edits; }

  /// The first reason stands.
  void block(Note Reason);
  void block(const llvm::Twine &Reason) { block({Where, 0, Reason.str()}); }
  const std::optional<Note> &blocker() const { return Blocker; }

private:
  void merge(llvm::ArrayRef<Edit> Edits);
  void checkPrivacy(const CodeUnit &Unit, const clang::NamedDecl &Changed);

  Fix &Draft;
  Plan &Steps;
  SourcePosition Where;
  Codebase &Code;
  UnitList Units;
  std::set<std::string> Followed;
  /// The indices in the draft of the edits at each place.
  std::map<std::pair<std::string, unsigned>, std::vector<size_t>> Places;
  /// How other projects could see the change; empty if they cannot.
  std::string Publicity;
  std::optional<Note> Blocker;
};

} // namespace tma
