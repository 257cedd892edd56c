#include "advisor/report/Names.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

#include <cmath>

using namespace llvm;

namespace tma {
namespace {

/// The qualified name alone, if the symbol is that of a C++ function.
std::string qualifiedName(const std::string &Symbol) {
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Symbol.c_str()) || !Demangler.isFunction())
    return demangle(Symbol);
  const std::unique_ptr<char, decltype(&free)> Name(
      Demangler.getFunctionName(nullptr, nullptr), free);
  return Name.get();
}

/// Drops everything in brackets, except those that spell an operator.
std::string withoutBrackets(StringRef Name) {
  static const Regex Operator(
      R"(^operator(\(\)|\[\]|<=>|<<=?|>>=?|<=?|>=?|->\*?| (new|delete)\[\]))");
  std::string Kept;
  unsigned Depth = 0;
  while (!Name.empty()) {
    StringRef Token = Name.take_front();
    SmallVector<StringRef> Match;
    if (Name.starts_with("operator") && Operator.match(Name, &Match))
      Token = Match.front();
    Name = Name.drop_front(Token.size());
    if (is_contained({"<", "(", "["}, Token))
      ++Depth;
    else if (Depth > 0 && is_contained({">", ")", "]"}, Token))
      --Depth;
    else if (Depth == 0)
      Kept += Token;
  }
  return Kept;
}

} // namespace

StringRef withoutCloneSuffix(StringRef Symbol) {
  const StringRef Base = Symbol.split('.').first;
  return Base.empty() ? Symbol : Base;
}

std::string shortName(StringRef Symbol) {
  static const Regex Lambda(R"(^('lambda[0-9]*'|\$_[0-9]+|\{lambda.*\})$)");
  // The C library has a variant of some functions for each kind of CPU.
  static const Regex Variant("^__([a-z0-9]+)_(fma|avx|evex|sse|ssse|erms)");
  if (SmallVector<StringRef> Match; Variant.match(Symbol, &Match))
    return Match[1].str();
  const std::string Name = withoutBrackets(qualifiedName(Symbol.str()));
  SmallVector<StringRef> Scopes;
  for (StringRef Scope : split(Name, "::")) {
    Scope.consume_back(" const");
    if (Scope == "operator()" && !Scopes.empty() && Scopes.back() == "lambda")
      continue;
    // Anonymous namespaces are empty by now.
    if (!is_contained({"", "__cxx11", "__1"}, Scope))
      Scopes.push_back(Lambda.match(Scope) ? "lambda" : Scope);
  }
  return Scopes.empty() ? Symbol.str() : join(Scopes, "::");
}

bool isBelow(StringRef Path, StringRef Directory) {
  return !Directory.empty() && Path.consume_front(Directory.rtrim('/')) &&
         Path.starts_with('/');
}

std::string pathFrom(StringRef Directory, StringRef Path) {
  if (isBelow(Path, Directory))
    Path = Path.drop_front(Directory.rtrim('/').size() + 1);
  return Path.str();
}

std::string shellLine(ArrayRef<std::string> Words) {
  const auto IsPlain = [](char C) {
    return isAlnum(C) || !isASCII(C) || StringRef("%+,-./:=@_").contains(C);
  };
  const auto Quote = [&](StringRef Word) {
    if (!Word.empty() && all_of(Word, IsPlain))
      return Word.str();
    SmallVector<StringRef> Pieces;
    Word.split(Pieces, '\'');
    return "'" + join(Pieces, R"('\'')") + "'";
  };
  return join(map_range(Words, Quote), " ");
}

std::string counted(uint64_t Count, StringRef Noun) {
  return formatv("{0:N} {1}{2}", Count, Noun, Count == 1 ? "" : "s");
}

std::string duration(double Seconds) {
  if (Seconds < 0.9995)
    return formatv("{0:F0} ms", Seconds * 1000);
  if (Seconds < 10)
    return formatv("{0:F2} s", Seconds);
  if (Seconds < 120)
    return formatv("{0:F1} s", Seconds);
  const long Whole = std::lround(Seconds);
  return formatv("{0} min {1} s", Whole / 60, Whole % 60);
}

} // namespace tma
