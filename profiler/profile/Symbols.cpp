#include "profiler/profile/Symbols.h"

#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace tma {
namespace {

std::string taken(char *Text) {
  const std::unique_ptr<char, decltype(&free)> Owner(Text, free);
  return Text ? Text : "";
}

/// GCC gives what has no linkage only its scopes and its name:
/// "ns::X<int>::~X".
FunctionName parsePlain(StringRef Symbol) {
  const size_t Operator = Symbol.rfind("::operator");
  if (Operator != StringRef::npos &&
      !Symbol.substr(Operator + 2).contains("::"))
    return {Symbol.substr(Operator + 2).str(), Symbol.ends_with("::operator=")
                                                   ? FunctionName::Copier
                                                   : FunctionName::Ordinary};
  std::string Bare;
  int Depth = 0;
  for (const char C : Symbol) {
    Depth += C == '<';
    if (Depth == 0)
      Bare += C;
    Depth -= C == '>' && Depth > 0;
  }
  const auto [Scope, Base] = StringRef(Bare).rsplit("::");
  return {(Base.empty() ? Scope : Base).str(),
          Base.starts_with("~") ? FunctionName::Destructor
          : Scope == Base ||
                  (!Base.empty() && Scope.rsplit("::").second == Base)
              ? FunctionName::Constructor
              : FunctionName::Ordinary};
}

FunctionName parse(StringRef Symbol) {
  const std::string Whole = Symbol.take_front(Symbol.find_first_of(".@")).str();
  ItaniumPartialDemangler Parts;
  if (Parts.partialDemangle(Whole.c_str()) || !Parts.isFunction())
    return Whole.empty() ? FunctionName() : parsePlain(Whole);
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
  Names.reserve(P.Functions.size());
  for (const std::string &Symbol : P.Functions)
    Names.push_back(parse(Symbol));

  // Where the parameters are not known, a constructor that has only one line is
  // taken for the compiler's own.
  std::map<uint32_t, std::optional<uint32_t>> OnlyLine;
  for (const Module &M : P.Modules)
    for (const auto &[Address, Code] : M.Instructions)
      for (const Frame &F : Code.Frames)
        if (F.Function != NoIndex && F.Line != 0 &&
            Names[F.Function].Role == FunctionName::Constructor &&
            !P.Functions[F.Function].starts_with("_Z") &&
            OnlyLine.try_emplace(F.Function, F.Line).first->second != F.Line)
          OnlyLine[F.Function].reset();
  for (const auto &[Function, Line] : OnlyLine)
    if (Line)
      Names[Function].Role = FunctionName::Copier;
  return Names;
}

} // namespace tma
