// Characters and strings. A comparison with a literal is one of each byte.
#include "rules/analysis/conditions/Meaning.h"

#include "clang/AST/ASTContext.h"
#include "llvm/ADT/StringSwitch.h"

using namespace clang;
using llvm::StringRef;

namespace tma::conditions {
namespace {

const Values Ascii(0, 127);

Values asciiIn(StringRef Test) {
  const Values Lower('a', 'z'), Upper('A', 'Z'), Digits('0', '9');
  const Values Alphanumeric = Lower | Upper | Digits, Graphic('!', '~');
  return llvm::StringSwitch<Values>(Test)
      .Case("isalnum", Alphanumeric)
      .Case("isalpha", Lower | Upper)
      .Case("isblank", Values::only(' ') | Values::only('\t'))
      .Case("iscntrl", Ascii & ~Values(' ', '~'))
      .Case("isdigit", Digits)
      .Case("isgraph", Graphic)
      .Case("islower", Lower)
      .Case("isprint", {' ', '~'})
      .Case("ispunct", Graphic & ~Alphanumeric)
      .Case("isspace", Values::only(' ') | Values('\t', '\r'))
      .Case("isupper", Upper)
      .Default(Digits | Values('a', 'f') | Values('A', 'F'));
}

/// Outside ASCII the locale decides, but C lets a character be only one of
/// these kinds.
std::optional<Values> kindsIn(StringRef Test) {
  enum : Number { Lower, Upper, Letter, Blank, Space, Punctuation };
  return llvm::StringSwitch<std::optional<Values>>(Test)
      .Cases({"isalnum", "isalpha"}, Values(Lower, Letter))
      .Cases({"isdigit", "isxdigit"}, Values())
      .Case("islower", Values::only(Lower))
      .Case("isupper", Values::only(Upper))
      .Case("isblank", Values::only(Blank))
      .Case("isspace", Values(Blank, Space))
      .Case("ispunct", Values::only(Punctuation))
      .Default(std::nullopt);
}

/// For a function of which it is only known when it returns zero.
Formula resultIsAmong(Term Call, const Formula &IsZero, const Values &Wanted) {
  return choose(IsZero, Wanted.contains(0),
                Formula("nonzero " + Call.key(), Wanted,
                        Call.range() & ~Values::only(0)));
}

} // namespace

Formula Interpreter::isInClass(Term Character, StringRef Test) {
  const std::optional<Values> Kinds = kindsIn(Test);
  return isAmong(Character, asciiIn(Test)) ||
         (isAmong(Character, ~Ascii) &&
          (Kinds ? Formula("kind " + Character.key(), *Kinds, Values::all())
                 : Formula::fact((Test + " " + Character.key()).str())));
}

std::optional<Formula> Interpreter::libraryGives(Term T,
                                                 const LibraryCall &Call,
                                                 const Values &Wanted) {
  if (Call.Arguments.empty())
    return std::nullopt;
  const Term First = T(Call.Arguments[0]);
  if (Call.testsCharacter())
    return resultIsAmong(T, !isInClass(First, Call.Name), Wanted);
  if (const std::optional<Comparison> Compared = comparisonOf(T, Call))
    return resultIsAmong(T,
                         Call.is({"==", "starts_with"}) ? !Compared->IsEqual
                                                        : Compared->IsEqual,
                         Wanted);
  if (const auto Set = First.literal(); Set && Call.is({"strchr"})) {
    // It takes its argument for a char, and also finds the terminator.
    Values Members = Values::only(0);
    for (const unsigned char Each : *Set)
      Members = Members | Values::only(Each);
    const Term Sought = T(Call.Arguments[1]);
    return choose(
        isAmong(Sought, {-UINT8_MAX, UINT8_MAX}),
        resultIsAmong(T, !isAmong(Sought, Members | Members.shifted(-256)),
                      Wanted),
        Formula(T.key(), Wanted, Values::all()));
  }
  if (!isString(First.type()) || First.type()->isPointerType())
    return std::nullopt;
  if (Call.is({"size", "length"}))
    return hasSize(First, Wanted);
  if (Call.is({"empty"}))
    return resultIsAmong(T, hasSize(First, {1, Huge}), Wanted);
  return std::nullopt;
}

std::optional<Interpreter::Comparison>
Interpreter::comparisonOf(Term T, const LibraryCall &Call) {
  const bool IsCounted = Call.is({"strncmp", "memcmp", "strncasecmp"});
  const bool IsOfObject = Call.is({"==", "!=", "compare", "starts_with"});
  if (!(IsCounted || IsOfObject || Call.is({"strcmp", "strcasecmp"})) ||
      Call.Arguments.size() != 2U + IsCounted)
    return std::nullopt;
  Term String = T(Call.Arguments[0]), Other = T(Call.Arguments[1]);
  if (!Other.literal() && !Call.is({"starts_with"}))
    std::swap(String, Other);
  const std::optional<StringRef> Literal = Other.literal();
  if (!Literal || (IsOfObject && (!isString(String.type()) ||
                                  String.type()->isPointerType())))
    return std::nullopt;

  const Element Start = Element::firstOf(String);
  const QualType Char = T.context().CharTy;
  const bool IgnoresCase = Call.Name.contains("case");
  const auto Matches = [&](size_t Index) {
    const char Byte = Index < Literal->size() ? (*Literal)[Index] : '\0';
    const Values All = valuesOf(Char, T.context());
    Values Same = Values::only(uint8_t(Byte)) | Values::only(int8_t(Byte));
    if (IgnoresCase)
      Same = Same | Values::only(llvm::toLower(Byte)) |
             Values::only(llvm::toUpper(Byte));
    return Formula(Start.plus(Index).key(Char), Same, All);
  };
  // Which letters these are the same as depends on the locale.
  if (IgnoresCase &&
      (Literal->contains_insensitive('i') || !llvm::isASCII(*Literal)))
    return std::nullopt;

  // From the last byte to the first. All but memcmp stop at a difference.
  const auto Size = static_cast<Number>(Literal->size());
  Comparison Result;
  if (Call.is({"memcmp"}))
    Result.IsDefined = isAmong(T(Call.Arguments[2]), {0, Size + 1});
  for (size_t Index = Literal->size() + !IsOfObject; Index-- > 0;) {
    const Formula IsBeyond =
        IsCounted ? isAmong(T(Call.Arguments[2]), {0, Number(Index)})
                  : Formula(false);
    const Formula Stops =
        Call.is({"memcmp"}) ? Formula(false) : !Matches(Index);
    Result.IsEqual = IsBeyond || (Matches(Index) && Result.IsEqual);
    Result.IsDefined =
        IsBeyond || (Start.plus(Index).exists() && (Stops || Result.IsDefined));
  }
  if (IsOfObject)
    Result = {hasSize(String, {Size, Call.is({"starts_with"}) ? Huge : Size}) &&
                  Result.IsEqual,
              true};
  else if (IsCounted)
    // Even for no bytes, the pointer must be valid.
    Result.IsDefined =
        Result.IsDefined &&
        (Start.exists() || Formula::fact("valid " + Start.key(Char)));

  const Term Named = String.resolved();
  if (Named.In == &Scopes.front() && !Literal->empty() && !IgnoresCase &&
      !Call.is({"memcmp"}) && (!IsOfObject || isOwningString(String.type())))
    Keywords.push_back({Named.E, Literal->front(), Start.exists(), Matches(0)});
  return Result;
}

} // namespace tma::conditions
