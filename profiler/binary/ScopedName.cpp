#include "profiler/binary/ScopedName.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tma {
namespace {

/// Damaged debug info may hold a cycle.
constexpr unsigned MaxSteps = 32;

/// The entry that stands in the scope where the source declares this.
DWARFDie declarationOf(DWARFDie Die) {
  for (const auto Link :
       {dwarf::DW_AT_abstract_origin, dwarf::DW_AT_abstract_origin,
        dwarf::DW_AT_specification})
    if (const DWARFDie Earlier = Die.getAttributeValueAsReferencedDie(Link))
      Die = Earlier;
  return Die;
}

bool isClosure(DWARFDie Scope) {
  const StringRef Name = Scope.getShortName();
  return Scope.getTag() == dwarf::DW_TAG_structure_type &&
         (Name.empty() || Name.starts_with("<lambda"));
}

} // namespace

std::string scopedName(DWARFDie Function) {
  if (!Function.getShortName())
    return "";
  SmallVector<std::string> Scopes;
  DWARFDie Die = declarationOf(Function);
  for (unsigned Step = 0; Step < MaxSteps && Die.getParent(); ++Step) {
    const DWARFDie Parent = declarationOf(Die.getParent());
    const StringRef Name = Die.getShortName();
    if (Name.starts_with("operator()") && isClosure(Parent))
      Scopes.push_back("{lambda at line " + utostr(Parent.getDeclLine()) + "}");
    else if (!Name.empty() && !isClosure(Die))
      Scopes.push_back(Name.str());
    Die = Parent;
  }
  return join(reverse(Scopes), "::");
}

} // namespace tma
