#include "advisor/project/discover/Makefile.h"

#include "advisor/project/Files.h"
#include "advisor/project/discover/CommandLine.h"

namespace tma {
namespace {

/// Ends the expansion of variables that refer to themselves.
constexpr size_t MaxReferences = 2000;

/// The position of the first of \p Characters that is outside all brackets.
size_t findOutermost(llvm::StringRef Text, llvm::StringRef Characters) {
  int Depth = 0;
  for (const auto [Position, C] : llvm::enumerate(Text)) {
    if (Depth == 0 && Characters.contains(C))
      return Position;
    Depth += (C == '(' || C == '{') - (C == ')' || C == '}');
  }
  return llvm::StringRef::npos;
}

std::pair<llvm::StringRef, llvm::StringRef>
splitOutermost(llvm::StringRef Text, llvm::StringRef Separators) {
  const size_t At = std::min(findOutermost(Text, Separators), Text.size());
  return {Text.take_front(At), Text.substr(At + 1)};
}

llvm::StringRef withoutComment(llvm::StringRef Line) {
  size_t At = Line.find('#');
  while (At != llvm::StringRef::npos && At > 0 && Line[At - 1] == '\\')
    At = Line.find('#', At + 1);
  return Line.take_front(At).trim();
}

} // namespace

std::string makefileIn(llvm::StringRef Directory) {
  for (const llvm::StringRef Name : {"GNUmakefile", "makefile", "Makefile"})
    if (holds(Directory, Name))
      return joinPath(Directory, Name);
  return "";
}

Makefile::Makefile(llvm::StringRef Path, llvm::StringRef Directory)
    : Directory(Directory),
      Variables{{"CC", "cc"}, {"CXX", "g++"}, {"CURDIR", Directory.str()}} {
  read(Path);
}

void Makefile::read(llvm::StringRef Path) {
  if (!Visited.insert(canonicalPath(Directory, Path)).second)
    return;
  const std::string Text = contentsOf(joinPath(Directory, Path));
  std::string Line;
  bool InDefine = false;
  for (llvm::StringRef Piece : llvm::split(Text, '\n')) {
    Line += Piece.rtrim('\r');
    if (Line.ends_with('\\')) {
      Line.back() = ' ';
      continue;
    }
    InDefine |= Line.starts_with("define ");
    if (!InDefine)
      readLine(Line);
    InDefine &= !Line.starts_with("endef");
    Line.clear();
  }
}

void Makefile::readLine(llvm::StringRef Line) {
  const bool IsRecipe = Line.starts_with('\t') && !Rules.empty();
  Line = IsRecipe ? Line : withoutComment(Line);
  if (!IsRecipe && readConditional(Line))
    return;
  if (llvm::any_of(Conditionals, [](Branch B) { return B != Branch::Taken; }))
    return;
  if (IsRecipe) {
    Rules.back().Recipe.push_back(Line.trim().str());
    return;
  }
  if (Line.consume_front("include ") || Line.consume_front("-include ")) {
    const std::vector<Words> Files = splitShell(expand(Line));
    for (const std::string &File : Files.front())
      // Dependency files are many and large, and set nothing.
      if (!llvm::is_contained({".d", ".Plo", ".Po"},
                              llvm::sys::path::extension(File)) &&
          !File.ends_with("depend.make"))
        read(File);
    return;
  }

  const size_t At = findOutermost(Line, ":=");
  if (At == llvm::StringRef::npos)
    return;
  if (Line.substr(At).ltrim(':').starts_with('=')) {
    const auto [Name, Value] = splitOutermost(Line, "=");
    assign(Name, Value.trim());
  } else if (const auto [Head, Recipe] = splitOutermost(Line, ";");
             findOutermost(Head, "=") == llvm::StringRef::npos) {
    Rules.push_back({expand(Head), {Recipe.str()}});
  }
}

bool Makefile::readConditional(llvm::StringRef Line) {
  const bool IsElse =
      !Conditionals.empty() && (Line == "else" || Line.starts_with("else "));
  if (IsElse)
    Line = Line.drop_front(strlen("else")).ltrim();
  const llvm::StringRef Keyword = Line.take_while(llvm::isAlpha);
  const bool IsTest =
      llvm::is_contained({"ifdef", "ifeq", "ifndef", "ifneq"}, Keyword);
  if (Line == "endif" && !Conditionals.empty()) {
    Conditionals.pop_back();
    return true;
  }
  if (!IsElse && !IsTest)
    return false;
  if (!IsElse)
    Conditionals.push_back(Branch::NotYet);
  if (Conditionals.back() != Branch::NotYet)
    Conditionals.back() = Branch::Over;
  else if (!IsTest ||
           holdsTrue(Keyword, Line.drop_front(Keyword.size()).trim()))
    Conditionals.back() = Branch::Taken;
  return true;
}

bool Makefile::holdsTrue(llvm::StringRef Keyword,
                         llvm::StringRef Condition) const {
  if (Keyword.ends_with("def"))
    return Variables.lookup(expand(Condition)).empty() == (Keyword == "ifndef");
  const auto [Left, Right] =
      Condition.consume_front("(") && Condition.consume_back(")")
          ? splitOutermost(Condition, ",")
          : splitOutermost(Condition, " ");
  const auto Value = [&](llvm::StringRef Side) {
    return llvm::StringRef(expand(Side)).trim(" \"'").str();
  };
  return (Value(Left) == Value(Right)) == (Keyword == "ifeq");
}

/// \p Name still ends in what came before the `=`.
void Makefile::assign(llvm::StringRef Name, llvm::StringRef Value) {
  Name.consume_front("override ");
  Name.consume_front("export ");
  const std::string Key = expand(Name.rtrim("+?:!").trim());
  if (Name.ends_with('+'))
    Variables[Key] += " " + Value.str();
  else if (Name.ends_with('?'))
    Variables.try_emplace(Key, Value);
  else if (Name.ends_with(':'))
    Variables[Key] = llvm::join(llvm::split(expand(Value), '$'), "$$");
  else if (!Name.ends_with('!'))
    Variables[Key] = Value;
}

std::string Makefile::expand(llvm::StringRef Text) const {
  size_t Budget = MaxReferences;
  return expand(Text, Budget);
}

std::string Makefile::expand(llvm::StringRef Text, size_t &Budget) const {
  std::string Result;
  while (!Text.empty()) {
    Result += Text.split('$').first;
    Text = Text.split('$').second;
    llvm::StringRef Reference = Text.take_front();
    Text = Text.substr(1);
    if (Reference == "(" || Reference == "{")
      std::tie(Reference, Text) = splitOutermost(Text, ")}");
    Result += Reference == "$" ? "$" : evaluate(Reference, Budget);
  }
  return Result;
}

std::string Makefile::evaluate(llvm::StringRef Reference,
                               size_t &Budget) const {
  if (Reference.empty() || Budget == 0)
    return "";
  --Budget;
  if (Reference.consume_front("strip "))
    return expand(Reference, Budget);
  if (!Reference.consume_front("addprefix "))
    return expand(Variables.lookup(expand(Reference, Budget)), Budget);
  const auto [Prefix, List] = splitOutermost(Reference, ",");
  const std::string Items = expand(List, Budget);
  std::string Result;
  for (const llvm::StringRef Item : llvm::split(Items, ' '))
    if (!Item.empty())
      Result += expand(Prefix, Budget) + Item.str() + " ";
  return Result;
}

} // namespace tma
