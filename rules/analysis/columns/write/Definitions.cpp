#include "rules/analysis/columns/write/Definitions.h"

#include "rules/analysis/columns/write/Fillers.h"
#include "rules/analysis/columns/write/Snippets.h"

#include "clang/Format/Format.h"

using llvm::StringRef;
namespace format = clang::format;

namespace tma::analysis::columns {
namespace {

/// Holds the place of the user's own text, which is not to be formatted.
constexpr StringRef Placeholder = "int tma_moved;";

std::string formatted(const std::string &Text, const FileStyle &Like) {
  format::FormatStyle Style = format::getLLVMStyle();
  const bool UsesTabs = Like.Indent.starts_with('\t');
  Style.IndentWidth = Style.TabWidth = UsesTabs ? 4 : Like.Indent.size();
  Style.AccessModifierOffset = -static_cast<int>(Style.IndentWidth);
  Style.ColumnLimit = Style.IndentWidth > 2 ? 100 : 80;
  if (UsesTabs)
    Style.UseTab = format::FormatStyle::UT_AlignWithSpaces;
  if (Like.StarsLeanLeft)
    Style.PointerAlignment = format::FormatStyle::PAS_Left;
  if (Like.BracesOnOwnLine)
    Style.BreakBeforeBraces = format::FormatStyle::BS_Allman;
  Style.AllowShortFunctionsOnASingleLine = format::FormatStyle::SFS_Inline;
  Style.KeepEmptyLines.AtStartOfBlock = false;
  Style.SeparateDefinitionBlocks = format::FormatStyle::SDS_Leave;
  return llvm::cantFail(clang::tooling::applyAllReplacements(
      Text, format::reformat(Style, Text, {{0, unsigned(Text.size())}})));
}

std::string shifted(StringRef Text, StringRef Remove, StringRef Add) {
  std::vector<std::string> Lines;
  for (StringRef Line : llvm::split(Text.trim("\r\n"), '\n')) {
    Line.consume_front(Remove);
    Lines.push_back(Line.trim().empty() ? "" : (Add + Line.rtrim('\r')).str());
  }
  return llvm::join(Lines, "\n");
}

class Generator {
public:
  explicit Generator(Writer &Out)
      : Out(Out), Table(Out.Table), Record(Table.Record) {}

  Definitions run() {
    std::string Text;
    // What is written asks for more, until nothing is missing.
    for (size_t Asked = SIZE_MAX; Asked != Out.Needs.size();) {
      Asked = Out.Needs.size();
      Text = everything();
    }
    Definitions Result{.Inside = inside(),
                       .After = withMethods(formatted(Text, Record.Style)),
                       .Headers = headersFor(Text)};
    for (const Part Each : types())
      Result.Types += Record.IsCxx ? announced(Each) : "";
    Result.Announcement = Result.Types;
    if (Out.needs(Part::Functions, "constructor"))
      Result.Announcement += "struct " + Table.typeName("Fields") + " {};\n";
    for (std::string *Each :
         {&Result.Types, &Result.Announcement, &Result.After})
      *Each = shifted(*Each, "", Record.Style.Margin);
    return Result;
  }

private:
  std::vector<Part> types() const {
    using enum Part;
    std::vector Order{Ref,  ConstRef, ConstPtr, Ptr,   ConstSpan,
                      Span, Buffer,   Array,    Vector};
    if (refsAreRelated(Out))
      std::swap(Order[0], Order[1]);
    llvm::erase_if(Order, [&](Part Each) { return !Out.needs(Each); });
    return Order;
  }

  std::string head(Part Which) const {
    return (Which == Part::Array
                ? "template <std::size_t " + Table.localName("N") + "> struct "
                : "struct ") +
           Table.typeName(Which);
  }

  std::string announced(Part Which) const { return head(Which) + ";\n"; }

  std::string expanded(StringRef Text, Part Owner) {
    return mapWords(Text, [&](StringRef Word) {
      return Word.consume_front("$") ? expanded(fill(Word, Owner, Out), Owner)
                                     : Word.str();
    });
  }

  std::string instance(const Snippet &Each, Part Owner) {
    for (StringRef Use : llvm::split(Each.Uses, ','))
      Out.need(Use.consume_front("Ptr ")        ? Part::Ptr
               : Use.consume_front("OwnPtr ")   ? pointerOf(Owner)
               : Use.consume_front("ConstPtr ") ? Part::ConstPtr
                                                : Owner,
               Use);
    std::string Text;
    for (const StringRef Line : llvm::split(Each.Text.trim(), '\n'))
      for (const Column &Of :
           llvm::ArrayRef(Table.Columns)
               .take_front(Line.contains('@') ? SIZE_MAX : 1))
        Text += replaceAll(replaceAll(Line, "@", Of.Name), "#",
                           Table.Columns.front().Name) +
                "\n";
    return expanded(Text, Owner);
  }

  std::string members(Part Owner) {
    std::string Text;
    for (const Snippet &Each : snippets())
      if (llvm::is_contained(Each.Owners, Owner) && Out.needs(Owner, Each.Name))
        Text += (Owner == Part::Functions ? "\n" : "") + instance(Each, Owner);
    return Text;
  }

  /// In C, after the fashion of the record: with a typedef, or with a tag.
  std::string structure(StringRef Name, StringRef Body) const {
    if (Name.consume_front("struct ") || Record.IsCxx)
      return ("struct " + Name + " {\n" + Body + "};\n\n").str();
    return ("typedef struct {\n" + Body + "} " + Name + ";\n\n").str();
  }

  std::string comment(const llvm::Twine &Text) const {
    return (Record.IsCxx ? "// " + Text + "\n" : "/* " + Text + " */\n").str();
  }

  std::string group(const Column &Each) const {
    std::string Body;
    for (const FieldShape *Field : Each.Fields)
      Body += Field->Before + Layout::memberName(Each, *Field) + Field->After +
              ";\n";
    const FieldShape &First = *Each.Fields.front();
    return comment(Each.Fields.size() > 1
                       ? "The fields of " + Record.Name + " that are " +
                             (&Each == &Table.Columns.front() ? "" : "not ") +
                             "used in the hot loops."
                   : First.IsBitField ? "A bit-field needs a struct around it."
                   : First.IsBool
                       ? "A std::vector<bool> would be packed into bits."
                       : "A std::vector cannot hold arrays.") +
           structure(Each.Struct, Body);
  }

  /// Declares a pointer to, or a reference to, something constant.
  static std::string constant(const std::string &Declaration,
                              const FieldShape &Field, bool IsStruct) {
    const size_t Star = Field.Before.rfind('*');
    return IsStruct || Star == std::string::npos
               ? "const " + Declaration
               : Declaration.substr(0, Star + 1) + "const " +
                     Declaration.substr(Star + 1);
  }

  std::string storage(Part Which) const {
    using enum Part;
    if (Which == Array)
      return arrayMembers(Table, "[" + Table.localName("N") + "]");
    const bool IsReference = Which == Ref || Which == ConstRef;
    std::vector<Column> Fields;
    Fields.reserve(Record.Fields.size());
    for (const FieldShape &Field : Record.Fields)
      Fields.push_back({Field.Name, {&Field}});
    std::string Text;
    for (const Column &Each : IsReference ? Fields : Table.Columns) {
      const std::string Plain =
          Which == Vector
              ? "std::vector<" + Table.declare(Each, "") + "> " + Each.Name
          : Which == Buffer
              ? "std::unique_ptr<" + Table.declare(Each, "[]") + "> " +
                    Each.Name
              : Table.declare(Each, (IsReference ? "&" : "*") + Each.Name);
      Text += (isConst(Which)
                   ? constant(Plain, *Each.Fields.front(), !Each.Struct.empty())
                   : Plain) +
              ";\n";
    }
    return Text + (Which == Span || Which == ConstSpan
                       ? "std::size_t length_;\n"
                       : "");
  }

  std::string purpose(Part Which) const {
    const std::string &T = Record.Spelling;
    const std::array Purposes{"const " + T + " &",
                              T + " &",
                              "const " + T + " *",
                              T + " *",
                              "std::span<const " + T + ">",
                              "std::span<" + T + ">",
                              "std::unique_ptr<" + T + "[]>",
                              T + "[N]",
                              "std::vector<" + T + ">"};
    const std::string &Old = Purposes.at(static_cast<size_t>(Which));
    return comment(Which < Part::Buffer
                       ? "Stands for a '" + Old +
                             "' to elements whose fields are stored apart."
                       : "Like " + Old +
                             ", but with the fields stored apart, so that a "
                             "loop reads only those that it uses.");
  }

  std::string type(Part Which) {
    if (!Record.IsCxx)
      return purpose(Which) + structure(Table.typeName(Which), storage(Which));
    const bool Derives = Which == Part::Ref && refsAreRelated(Out);
    std::string Text = purpose(Which) + head(Which) +
                       (Derives ? " : " + Table.typeName(Part::ConstRef) : "") +
                       " {\n" + storage(Which) + "\n" + members(Which) + "\n";
    for (const MovedMethod &Method : Out.Moved)
      if (Method.To == Which)
        Text += Placeholder.str() + "\n";
    return Text + "};\n\n";
  }

  std::string everything() {
    using enum Part;
    if (Out.needs(Ptr) && Out.needs(ConstPtr))
      Out.need(Ptr, "const");
    if (Out.needs(Ref) && Out.needs(ConstRef) && !refsAreRelated(Out))
      Out.need(ConstRef, "const");
    for (const Part Each : {Ref, ConstRef})
      if (Out.needs(Each) && Out.needs(Functions, "copy any"))
        Out.need(Each, "copy");
    // A pointer that was taken out of a loop does the vector's job there.
    for (const StringRef Member : {"[]", "[] const", "get", "set", "take"})
      if (Out.needs(Functions, "hoisted") && Out.needs(Vector, Member))
        Out.need(Ptr, Member.split(' ').first);
    if (Out.needs(Array) && !Record.StartsAsZero)
      Out.need(Array, "new");
    std::string Text;
    for (const Column &Each : Table.Columns)
      Text += Each.Struct.empty() ? "" : group(Each);
    for (const Part Each : types())
      Text += type(Each);
    return Text + members(Functions);
  }

  /// Puts the moved member functions in, as the user laid them out.
  std::string withMethods(std::string Text) const {
    const FileStyle &Style = Record.Style;
    if (Out.needs(Part::Functions, "columns"))
      Text += "\n" + columnsMacro();
    for (const Part Each : types())
      for (const MovedMethod &Method : Out.Moved) {
        if (Method.To != Each)
          continue;
        const size_t At = Text.find(Placeholder), Line = lineStart(Text, At);
        Text.replace(Line, At + Placeholder.size() - Line,
                     shifted(Method.InClass, Style.Margin, ""));
        if (!Method.Afterwards.empty())
          Text = StringRef(Text).rtrim().str() + "\n\n" +
                 shifted(Method.Afterwards, Style.Margin + Style.Indent, "");
      }
    return Text;
  }

  std::string columnsMacro() const {
    const std::string Parts = llvm::join(
        llvm::map_range(Table.Columns,
                        [&](const Column &Each) {
                          return "(" + Table.localName("a") + ")." + Each.Name;
                        }),
        ", ");
    return comment("Points to the first element of a fixed array.") +
           "#define " + StringRef(Table.functionName("columns")).upper() + "(" +
           Table.localName("a") + ") \\\n" + Record.Style.Indent + "((" +
           Table.typeName(Part::Ptr) + "){" + Parts + "})\n";
  }

  /// For a class that cannot be made without running code of the user's.
  std::string fieldConstructor() const {
    std::vector<std::string> Parameters{Table.typeName("Fields")}, Inits;
    std::string Body;
    for (const FieldShape &Field : Record.Fields) {
      const std::string Name =
          Table.localName("new_" + StringRef(Field.Name).trim('_').str());
      const Column Alone{Field.Name, {&Field}};
      if (Field.IsArray) {
        Parameters.push_back(
            constant(Table.declare(Alone, "&" + Name), Field, false));
        Body += llvm::formatv("memcpy({0}, {1}, sizeof {1});", Field.Name, Name)
                    .str();
      } else {
        Parameters.push_back(Table.declare(Alone, Name));
        Inits.push_back(Field.Name + "(" +
                        (Field.IsTrivial ? Name : "std::move(" + Name + ")") +
                        ")");
      }
    }
    return comment("Puts an element together from its stored fields.") +
           Record.Name + "(" + llvm::join(Parameters, ", ") + ")" +
           (Inits.empty() ? "" : " : " + llvm::join(Inits, ", ")) + " {" +
           Body + "}\n";
  }

  std::string inside() const {
    std::string Text;
    const bool HasConstructor = Out.needs(Part::Functions, "constructor");
    if (Record.HasPrivateParts || HasConstructor)
      for (const Part Each : types())
        Text += replaceAll(announced(Each), "struct ", "friend struct ");
    if (HasConstructor)
      Text += fieldConstructor();
    return Text.empty() ? ""
                        : shifted(formatted(Text, Record.Style), "",
                                  Record.Style.Margin + Record.Style.Indent);
  }

  std::vector<std::string> headersFor(std::string Text) const {
    Text += inside();
    struct Header {
      StringRef InCxx, InC;
      std::vector<StringRef> Names;
    };
    std::vector<std::string> Headers;
    for (const Header &Each : std::initializer_list<Header>{
             {"<cerrno>", "<errno.h>", {"ENOMEM"}},
             {"<cstddef>", "<stddef.h>", {"size_t", "ptrdiff_t"}},
             {"<cstdlib>", "<stdlib.h>", {"alloc("}},
             {"<cstring>", "<string.h>", {"memcpy(", "memmove(", "memset("}},
             {"<iterator>", "", {"iterator_tag", "reverse_iterator"}},
             {"<memory>", "", {"unique_ptr"}},
             {"<utility>", "", {"std::move", "std::forward", "std::swap"}},
             {"<vector>", "", {"std::vector"}}})
      if (llvm::any_of(Each.Names, [&](StringRef Name) {
            return StringRef(Text).contains(Name);
          }))
        Headers.push_back((Record.IsCxx ? Each.InCxx : Each.InC).str());
    // Those bring the types with them.
    if (llvm::is_contained(Headers, "<vector>"))
      llvm::erase(Headers, "<cstddef>");
    return Headers;
  }

  Writer &Out;
  const Layout &Table;
  const Shape &Record;
};

} // namespace

Definitions define(Writer &Out) { return Generator(Out).run(); }

std::string arrayMembers(const Layout &Table, StringRef Bounds) {
  std::string Text;
  for (const Column &Each : Table.Columns)
    Text += Table.declare(Each, Each.Name + Bounds.str()) + ";\n";
  return Text;
}

} // namespace tma::analysis::columns
