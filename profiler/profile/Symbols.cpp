#include "profiler/profile/Symbols.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace tma {
namespace {

std::string taken(char *Text) {
  const std::unique_ptr<char, decltype(&free)> Owner(Text, free);
  return Text ? Text : "";
}

FunctionName parse(StringRef Symbol) {
  const std::string Whole = Symbol.take_front(Symbol.find_first_of(".@")).str();
  ItaniumPartialDemangler Parts;
  if (Parts.partialDemangle(Whole.c_str()) || !Parts.isFunction())
    return {StringRef(Whole).split('<').first.str(),
            Symbol.starts_with("~") ? FunctionName::Destructor
            : Symbol == "operator=" ? FunctionName::Copier
                                    : FunctionName::Ordinary};
  FunctionName Name{taken(Parts.getFunctionBaseName(nullptr, nullptr))};
  if (Parts.isCtorOrDtor())
    Name.Role = Name.Base.starts_with("~") ? FunctionName::Destructor
                                           : FunctionName::Constructor;
  if (Name.Role == FunctionName::Constructor || Name.Base == "operator=") {
    const std::string Class =
        taken(Parts.getFunctionDeclContextName(nullptr, nullptr));
    const std::string Takes =
        taken(Parts.getFunctionParameters(nullptr, nullptr));
    if (Takes == "(" + Class + " const&)")
      Name.Role = FunctionName::Copier;
    else if (Takes == "(" + Class + "&&)")
      Name.Role = FunctionName::Mover;
  }
  return Name;
}

} // namespace

std::vector<FunctionName> functionNamesOf(const Profile &P) {
  std::vector<FunctionName> Names;
  StringSet<> Classes;
  for (const std::string &Symbol : P.Functions)
    if (Names.emplace_back(parse(Symbol)).Role == FunctionName::Destructor)
      Classes.insert(Names.back().Base.substr(1));

  // GCC leaves the members of a class without linkage unmangled. There, a
  // constructor that has only one line is taken for the compiler's own.
  std::map<uint32_t, std::optional<uint32_t>> OnlyLine;
  for (const Module &M : P.Modules)
    for (const auto &[Address, Code] : M.Instructions)
      for (const Frame &F : Code.Frames)
        if (F.Function != NoIndex && F.Line != 0 &&
            Classes.contains(P.Functions[F.Function]) &&
            OnlyLine.try_emplace(F.Function, F.Line).first->second != F.Line)
          OnlyLine[F.Function].reset();
  for (const auto &[Function, Line] : OnlyLine)
    Names[Function].Role =
        Line ? FunctionName::Copier : FunctionName::Constructor;
  return Names;
}

} // namespace tma
