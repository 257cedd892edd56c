#include "advisor/project/discover/NinjaFile.h"

#include "advisor/project/Files.h"
#include "advisor/project/discover/CommandLine.h"

#include "llvm/ADT/StringSet.h"

namespace tma {
namespace {

using Bindings = llvm::StringMap<std::string>;
using Lookup = llvm::function_ref<std::string(llvm::StringRef)>;

/// Expands \p Text up to the first unescaped character of \p Stops, and leaves
/// the rest in it.
std::string expandUntil(llvm::StringRef &Text, llvm::StringRef Stops,
                        Lookup ValueOf) {
  std::string Result;
  while (!Text.empty() && !Stops.contains(Text.front())) {
    llvm::StringRef Name;
    if (Text.consume_front("${"))
      std::tie(Name, Text) = Text.split('}');
    else if (Text.consume_front("$"))
      Text.consume_front(Name = Text.take_while([](char C) {
        return llvm::isAlnum(C) || C == '_' || C == '-';
      }));
    if (Name.empty()) {
      Result += Text.take_front();
      Text = Text.substr(1);
    } else {
      Result += ValueOf(Name);
    }
  }
  return Result;
}

std::string expand(llvm::StringRef Text, Lookup ValueOf) {
  return expandUntil(Text, "", ValueOf);
}

/// A line, and the indented bindings beneath it.
struct Statement {
  std::string Head;
  Bindings Body;
};

std::vector<Statement> statementsIn(llvm::StringRef Text) {
  std::vector<Statement> Statements;
  const auto TakeLine = [&] {
    llvm::StringRef Line;
    std::tie(Line, Text) = Text.split('\n');
    return Line.rtrim('\r');
  };
  while (!Text.empty()) {
    std::string Line = TakeLine().str();
    if (llvm::StringRef(Line).ltrim().starts_with('#'))
      continue;
    while ((Line.size() - llvm::StringRef(Line).rtrim('$').size()) % 2 == 1)
      Line.replace(Line.size() - 1, 1, TakeLine().ltrim());
    const auto [Name, Value] = llvm::StringRef(Line).split('=');
    if (!Line.starts_with(' '))
      Statements.push_back({Line});
    else if (!Statements.empty())
      Statements.back().Body[Name.trim()] = Value.ltrim();
  }
  return Statements;
}

class NinjaReader {
public:
  explicit NinjaReader(llvm::StringRef Directory) : Directory(Directory) {}

  void read(llvm::StringRef File) {
    if (!Visited.insert(canonicalPath(Directory, File)).second)
      return;
    for (Statement &S : statementsIn(contentsOf(joinPath(Directory, File)))) {
      llvm::StringRef Head = S.Head;
      if (Head.consume_front("rule "))
        Rules[Head.trim()] = std::move(S.Body);
      else if (Head.consume_front("build "))
        addStep(Head, std::move(S.Body));
      else if (Head.consume_front("include ") ||
               Head.consume_front("subninja "))
        read(expandGlobally(Head.trim()));
      else if (const auto [Name, Value] = Head.split('='); Head.contains('='))
        Globals[Name.trim()] = expandGlobally(Value.ltrim());
    }
  }

  std::vector<NinjaStep> Steps;

private:
  std::string expandGlobally(llvm::StringRef Text) const {
    return expand(Text, [&](auto Name) { return Globals.lookup(Name); });
  }

  /// Takes paths up to the next `:` or `|`.
  std::vector<std::string> takePaths(llvm::StringRef &Text) const {
    std::vector<std::string> Paths;
    while (!(Text = Text.ltrim()).empty() && Text[0] != ':' && Text[0] != '|')
      Paths.push_back(expandUntil(
          Text, " :|", [&](auto Name) { return Globals.lookup(Name); }));
    return Paths;
  }

  void addStep(llvm::StringRef Head, Bindings Locals) {
    NinjaStep Step = {takePaths(Head)};
    while (Head.consume_front("|"))
      takePaths(Head);
    Head.consume_front(":");
    const std::vector<std::string> RuleAndInputs = takePaths(Head);
    if (RuleAndInputs.empty() || RuleAndInputs.front() == "phony")
      return;

    for (auto &Local : Locals)
      Local.second = expandGlobally(Local.second);
    Locals["in"] = joinShell(llvm::ArrayRef(RuleAndInputs).drop_front());
    Locals["out"] = joinShell(Step.Outputs);
    const Bindings &Rule = Rules[RuleAndInputs.front()];
    const auto OfRule = [&](llvm::StringRef Key) {
      return expand(Rule.lookup(Key), [&](llvm::StringRef Name) {
        return (Locals.contains(Name) ? Locals : Globals).lookup(Name);
      });
    };
    // Ninja removes a response file once the step has run.
    Step.Command = OfRule("command");
    if (const std::string Word = "@" + OfRule("rspfile"); Word != "@")
      Step.Command = llvm::join(llvm::split(Step.Command, Word),
                                OfRule("rspfile_content"));
    Steps.push_back(std::move(Step));
  }

  llvm::StringRef Directory;
  llvm::StringSet<> Visited;
  Bindings Globals;
  llvm::StringMap<Bindings> Rules;
};

} // namespace

std::vector<NinjaStep> readNinjaFile(llvm::StringRef Directory,
                                     llvm::StringRef Name) {
  NinjaReader Reader(Directory);
  Reader.read(Name);
  return std::move(Reader.Steps);
}

} // namespace tma
