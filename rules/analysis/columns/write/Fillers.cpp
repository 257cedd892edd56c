#include "rules/analysis/columns/write/Fillers.h"

#include "llvm/ADT/StringSwitch.h"

using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

/// An expression for each field.
using FieldText = std::function<std::string(const FieldShape &)>;

class Filler {
public:
  Filler(Part Owner, Writer &Out)
      : Owner(Owner), Out(Out), Table(Out.Table), Record(Table.Record) {}

  std::optional<std::string> type(StringRef Name) const {
    const std::map<StringRef, Part> Types{{"Self", Owner},
                                          {"Ref", Part::Ref},
                                          {"ConstRef", Part::ConstRef},
                                          {"Ptr", Part::Ptr},
                                          {"ConstPtr", Part::ConstPtr},
                                          {"Deref", referenceOf(Owner)},
                                          {"OwnPtr", pointerOf(Owner)}};
    if (const auto Found = Types.find(Name); Found != Types.end())
      return Out.type(Found->second);
    const bool IsPointer = Owner == Part::Ptr || Owner == Part::ConstPtr;
    return llvm::StringSwitch<std::optional<std::string>>(Name)
        .Case("T", Record.Spelling)
        .Case("Const", isConst(Owner) ? "const" : "")
        .Case("Shallow", ownsElements(Owner) ? "" : "const")
        .Case("Index", IsPointer ? "std::ptrdiff_t" : "std::size_t")
        .Case("Item", Record.isTrivial() ? "const $T &$item" : "$T $item")
        .Case("PassItem", Record.isTrivial() ? "$item" : "std::move($item)")
        .Case("Category", Out.needs(Owner, "iterator")
                              ? "random_access_iterator_tag"
                              : "forward_iterator_tag")
        .Case("Friend", Record.MaybeUnused + "friend")
        .Case("Null", Record.IsCxx ? "{}" : "{0}")
        .Case("Second", Table.Columns.at(1).Name)
        .Case("Inline", Record.IsCxx       ? "inline"
                        : Record.HasInline ? "static inline"
                                           : "static __inline__")
        .Default(std::nullopt);
  }

  std::optional<std::string> list(StringRef Name) const {
    const std::string Base =
        Owner == Part::Ref && refsAreRelated(Out) ? "$ConstRef" : "";
    if (Name == "BindColumns")
      return (Base.empty() ? "" : Base + "($columns, $i), ") +
             initialisers(stored("$columns."));
    if (Name == "BindItem" && !Base.empty())
      Out.need(Part::ConstRef, "of");
    if (Name == "BindItem")
      return (Base.empty() ? "" : Base + "($item), ") +
             initialisers(named("$item."));
    if (Name == "Columns" || Name == "Data" || Name == "Advanced")
      return eachColumn(", ", [&](const Column &Each) {
        return Each.Name + (Name == "Advanced" ? " + $n"
                            : Name == "Data" && Owner == Part::Vector
                                ? ".data()"
                            : Name == "Data" && Owner == Part::Buffer ? ".get()"
                                                                      : "");
      });
    if (Name == "RowBytes")
      return eachColumn(" + ", [&](const Column &Each) {
        return "sizeof(" + Table.declare(Each, "") + ")";
      });
    if (Name == "BindPointers")
      return eachColumn(", ", [](const Column &Each) {
        return Each.Name + "($first." + Each.Name + ")";
      });
    if (Name == "FieldAddresses")
      return eachColumn(", ", [](const Column &Each) {
        return "&" + Each.Fields.front()->Name;
      });
    return std::nullopt;
  }

  std::optional<std::string> transfer(StringRef Name) const {
    const FieldText Stored = stored(Owner == Part::Functions ? "$items." : "");
    const FieldText Item = moved(named("$item."));
    if (Name == "ReturnElement" || Name == "ReturnMovedElement")
      return returned(Name.contains("Moved") ? moved(Stored) : Stored);
    if (Name == "ReturnFields" || Name == "ReturnMovedFields")
      return returned(Name.contains("Moved") ? moved(named("")) : named(""));
    if (Name == "Scatter")
      return assignments(Stored, Item);
    if (Name == "AssignFields")
      return assignments(named(""), Item);
    if (Name == "SwapFields")
      return eachField("\n", [](const FieldShape &Field) {
        return "std::swap(" + Field.Name + ", $other." + Field.Name + ");";
      });
    if (Name == "Append")
      return eachColumn(
          "\n", [&](const Column &Each) { return appended(Each, Item); });
    if (Name == "Take") {
      const StringRef Verb = Record.isTrivial() ? "get" : "take";
      Out.need(Owner, Verb);
      return Verb.str();
    }
    return std::nullopt;
  }

  std::string allocation(StringRef Name) const {
    const bool IsVector = Owner == Part::Vector;
    if (Name == "RememberSize")
      return Record.StartsAsZero
                 ? ""
                 : "const std::size_t $old = " + first() + ".size();";
    if (Name == "Construct") {
      if (Record.StartsAsZero)
        return "";
      Out.need(Owner, "set");
      return IsVector ? "for (std::size_t $i = $old; $i < $n; ++$i) "
                        "set($i, $T());"
                      : "for (std::size_t $i = 0; $i < $n; ++$i) "
                        "$items.set($i, $T());";
    }
    if (Name == "NewColumns")
      return eachColumn("\n", [&](const Column &Each) {
        return "$items." + Each.Name + " = new " + Table.declare(Each, "[$n]") +
               "();";
      });
    if (Name == "PointAtItem")
      return eachColumn("\n", [&](const Column &Each) {
        return "$items." + Each.Name + " = " + castTo(Each) + "&$item->" +
               Each.Fields.front()->Name + ";";
      });
    assert(Name == "CarveColumns");
    std::string Previous;
    return eachColumn("\n", [&](const Column &Each) {
      const std::string Own = "$items." + Each.Name;
      const std::string Start =
          Previous.empty() ? "$from" : "(void *)(" + Previous + " + $n)";
      Previous = Own;
      return Own + " = " + (Record.IsCxx ? castTo(Each) : "") + Start + ";";
    });
  }

private:
  std::string first() const { return Table.Columns.front().Name; }

  std::string castTo(const Column &Each) const {
    return "(" + Table.declare(Each, "*") + ")";
  }

  std::string eachField(StringRef Separator, const FieldText &Text) const {
    return llvm::join(llvm::map_to_vector(Record.Fields, Text), Separator);
  }

  std::string
  eachColumn(StringRef Separator,
             llvm::function_ref<std::string(const Column &)> Text) const {
    return llvm::join(llvm::map_to_vector(Table.Columns, Text), Separator);
  }

  static FieldText named(const std::string &Prefix) {
    return [=](const FieldShape &Field) { return Prefix + Field.Name; };
  }

  FieldText stored(const std::string &Prefix) const {
    return [=, this](const FieldShape &Field) {
      return Prefix + Table.access(Field.Name, "[$i]");
    };
  }

  static FieldText moved(const FieldText &Value) {
    return [=](const FieldShape &Field) {
      return Field.IsTrivial ? Value(Field) : "std::move(" + Value(Field) + ")";
    };
  }

  std::string initialisers(const FieldText &Value) const {
    return eachField(", ", [&](const FieldShape &Field) {
      return Field.Name + "(" + Value(Field) + ")";
    });
  }

  static std::string assignment(const FieldShape &Field, const std::string &To,
                                const std::string &From) {
    return Field.IsArray
               ? "memcpy(" + To + ", " + From + ", sizeof " + To + ");"
               : To + " = " + From + ";";
  }

  std::string assignments(const FieldText &To, const FieldText &From) const {
    return eachField("\n", [&](const FieldShape &Field) {
      return assignment(Field, To(Field), From(Field));
    });
  }

  std::string returned(const FieldText &Value) const {
    if (Record.Assemble == Shape::Assembly::Assignments)
      return "$T $item;\n" + assignments(named("$item."), Value) +
             "\nreturn $item;";
    if (Record.Assemble == Shape::Assembly::Braces)
      return "return {" + eachField(", ", Value) + "};";
    Out.need(Part::Functions, "constructor");
    return "return $T(" + Table.typeName("Fields") + "(), " +
           eachField(", ", Value) + ");";
  }

  std::string appended(const Column &Each, const FieldText &Value) const {
    std::vector<std::string> Values, Assignments;
    for (const FieldShape *Field : Each.Fields) {
      Values.push_back(Value(*Field));
      Assignments.push_back(assignment(
          *Field, Each.Name + ".back()." + Layout::memberName(Each, *Field),
          Values.back()));
    }
    if (Each.Struct.empty())
      return Each.Name + ".push_back(" + Values.front() + ");";
    if (llvm::none_of(Each.Fields, std::mem_fn(&FieldShape::IsArray)))
      return Each.Name + ".push_back({" + llvm::join(Values, ", ") + "});";
    return Each.Name + ".emplace_back();\n" + llvm::join(Assignments, "\n");
  }

  Part Owner;
  Writer &Out;
  const Layout &Table;
  const Shape &Record;
};

} // namespace

bool refsAreRelated(const Writer &Out) {
  return Out.needs(Part::ConstRef) && !Out.Moved.empty();
}

std::string fill(StringRef Name, Part Owner, Writer &Out) {
  if (Name.consume_front("Fn_"))
    return Out.function(Name);
  if (llvm::is_contained(localStems(), Name))
    return Out.Table.localName(Name);
  const Filler For(Owner, Out);
  for (const auto Kind : {&Filler::type, &Filler::list, &Filler::transfer})
    if (std::optional<std::string> Text = (For.*Kind)(Name))
      return *Text;
  return For.allocation(Name);
}

} // namespace tma::analysis::columns
