#include "rules/analysis/columns/Layout.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

/// A column cannot share its name with a member function.
std::string columnName(StringRef Field) {
  const bool IsMember = llvm::is_contained(
      {"size",  "empty", "data",    "begin",   "end",  "front",
       "back",  "get",   "set",     "take",    "at",   "capacity",
       "clear", "fill",  "rows",    "reserve", "swap", "first",
       "last",  "reset", "release", "length_"},
      Field);
  return Field.str() + (IsMember ? "_" : "");
}

} // namespace

bool isConst(Part Which) {
  return Which == Part::ConstRef || Which == Part::ConstPtr ||
         Which == Part::ConstSpan;
}

bool ownsElements(Part Which) {
  return Which == Part::Vector || Which == Part::Array;
}

Part pointerOf(Part Owner, bool IsConst) {
  return IsConst || isConst(Owner) ? Part::ConstPtr : Part::Ptr;
}

Part referenceOf(Part Owner) {
  return isConst(Owner) ? Part::ConstRef : Part::Ref;
}

llvm::ArrayRef<StringRef> localStems() {
  static constexpr StringRef Stems[] = {
      "i",     "n",       "a",    "b",       "item", "items",
      "other", "first",   "last", "old",     "from", "into",
      "bytes", "columns", "args", "compare", "N",    "where"};
  return Stems;
}

Layout::Layout(const Shape &Record, Grouping How,
               const std::set<std::string> &Hot,
               const std::set<std::string> &Taken, bool InVectors)
    : Record(Record), Taken(Taken) {
  Column HotGroup{localName("hot")}, ColdGroup{localName("cold")};
  for (const FieldShape &Field : Record.Fields) {
    const bool IsHot = Hot.contains(Field.Name);
    if (How == (IsHot ? Grouping::HotAndCold : Grouping::ColdTogether) ||
        How == Grouping::HotAndCold)
      (IsHot ? HotGroup : ColdGroup).Fields.push_back(&Field);
    else
      Columns.push_back({columnName(Field.Name), {&Field}});
  }
  for (auto [Group, Suffix] :
       {std::pair(&HotGroup, "Hot"), std::pair(&ColdGroup, "Cold")})
    if (Group->Fields.size() == 1)
      Columns.push_back({columnName(Group->Fields[0]->Name), Group->Fields});
    else if (!Group->Fields.empty())
      Columns.push_back({Group->Name, Group->Fields, typeName(Suffix)});

  for (Column &Each : Columns)
    if (const FieldShape &Field = *Each.Fields.front();
        Each.Struct.empty() &&
        ((InVectors && (Field.IsArray || Field.IsBool)) || Field.IsBitField))
      Each.Struct = typeName(llvm::convertToCamelFromSnakeCase(
          StringRef(Field.Name).trim('_'), /*capitalizeFirst=*/true));
  const auto FirstHot = llvm::find_if(Columns, [&](const Column &Each) {
    return Hot.contains(Each.Fields.front()->Name);
  });
  if (FirstHot != Columns.end())
    std::rotate(Columns.begin(), FirstHot, std::next(FirstHot));
}

std::string Layout::access(StringRef Field, StringRef Subscript) const {
  for (const Column &Each : Columns)
    for (const FieldShape *Held : Each.Fields)
      if (Held->Name == Field)
        return Each.Name + Subscript.str() +
               (Each.Struct.empty() ? "" : "." + memberName(Each, *Held));
  llvm_unreachable("each field is in a column");
}

std::string Layout::declare(const Column &Of, StringRef Declarator) const {
  if (!Of.Struct.empty())
    return Of.Struct + " " + Declarator.str();
  const FieldShape &Field = *Of.Fields.front();
  const bool BindsWrongly = Declarator.find_first_of("*&") == 0 &&
                            StringRef(Field.After).starts_with("[");
  return Field.Before +
         (BindsWrongly ? "(" + Declarator + ")" : Declarator).str() +
         Field.After;
}

std::string Layout::memberName(const Column &Of, const FieldShape &Field) {
  return Of.Fields.size() == 1 ? "value" : Field.Name;
}

bool Layout::isFlat() const {
  return llvm::all_of(Columns,
                      [](const Column &Each) { return Each.Struct.empty(); });
}

std::string Layout::unused(std::string Name) const {
  while (Taken.contains(Name))
    Name += '2';
  return Name;
}

std::string Layout::typeName(StringRef Suffix) const {
  StringRef Stem = Record.Name;
  const bool HasSuffix = Stem.consume_back("_t");
  const std::string Snake = "_" + llvm::convertToSnakeFromCamelCase(Suffix);
  const std::string Tag =
      Record.Spelling.starts_with("struct ") ? "struct " : "";
  if (Stem.lower() == Stem || HasSuffix)
    return Tag + unused(Stem.str() + Snake + (HasSuffix ? "_t" : ""));
  const bool IsShouted = Stem.size() > 1 && Stem.upper() == Stem;
  return Tag + unused(Stem.str() +
                      (IsShouted ? StringRef(Snake).upper() : Suffix.str()));
}

std::string Layout::typeName(Part Which) const {
  constexpr std::array Suffixes{"ConstRef", "Ref",       "ConstPtr",
                                "Ptr",      "ConstSpan", "Span",
                                "Buffer",   "Array",     "Columns"};
  // C has only the one.
  return typeName(Record.IsCxx ? Suffixes.at(static_cast<size_t>(Which))
                               : "Columns");
}

std::string Layout::functionName(StringRef Verb) const {
  StringRef Stem = Record.Name;
  Stem.consume_back("_t");
  const std::string Prefix = llvm::convertToSnakeFromCamelCase(Stem) + "_";
  const std::string Name = Prefix + Verb.str();
  return Taken.contains(Name) ? unused(Prefix + "columns_" + Verb.str()) : Name;
}

std::string Layout::localName(StringRef Stem) const {
  std::string Name = Stem.str();
  while (
      Taken.contains(Name) ||
      llvm::is_contained(
          llvm::map_range(Record.Fields, std::mem_fn(&FieldShape::Name)), Name))
    Name += Name.ends_with('_') ? "1" : "_";
  return Name;
}

} // namespace tma::analysis::columns
