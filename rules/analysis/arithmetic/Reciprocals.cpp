// Each method is exact for every dividend x and every divisor d for which C
// defines x / d. For d == 0 it computes a value that is never used, and
// without a branch, which would keep a compiler from moving it out of a loop.
#include "rules/analysis/arithmetic/Reciprocals.h"

#include "rules/analysis/arithmetic/Helpers.h"

#include "llvm/ADT/StringExtras.h"

using namespace clang;
using llvm::formatv;
using llvm::StringRef;

namespace tma::arithmetic {
namespace {

/// Code in the notation of provide(), in which {0} is the type of the operands.
struct Method {
  struct Field {
    StringRef Type, Name, Value;
  };
  std::vector<Field> Fields;
  StringRef Quotient;
  StringRef Remainder = "return x - {1} * d.value;";
};

// The factor 1 + 1e-12 lifts the product above x / d in spite of two roundings,
// and by less than 1 / d, as x has 32 bits.
const Method IntByDouble{
    {{"double", "inverse", "1.000000000001 / (value ? value : 1)"}},
    "return $({0})(x * d.inverse);"};

// The inverse errs away from zero by at most 1, so the product does by at most
// 2^31 / 2^62, which is not past the next whole quotient.
const Method IntByWideProduct{
    {{"long long", "inverse",
      "(1LL << 62) / (value ? value : 1) + (value < 0 ? -1 : 1)"}},
    R"(const __int128_t wide = 4LL * x;
const long long below = $(long long)(wide * d.inverse >> 64);
return $({0})(below + (below < 0));)"};

// The inverse is 2^(32 + shift) / d rounded up, without its 33rd bit.
const Method UnsignedByShift{
    {{"int", "shift", "value > 1 ? 32 - __builtin_clz(value - 1) : 0"},
     {"unsigned", "inverse",
      "$(unsigned)((((1ULL << shift) - value) << 32) / (value ? value : 1) + "
      "1)"}},
    R"(const unsigned long long wide = x;
return $({0})(((wide * d.inverse >> 32) + wide) >> d.shift);)"};

// The inverse is too small by at most 1, which x + 1 makes up for. With one
// that is rounded up, the low half of the product is the fraction of x / d.
const Method UnsignedByWideProduct{
    {{"unsigned long long", "inverse", "~0ULL / (value ? value : 1)"}},
    R"(const __uint128_t wide = x + 1ULL;
return $({0})(wide * d.inverse >> 64);)",
    R"(const __uint128_t fraction = (d.inverse + 1) * x;
return $({0})(fraction * d.value >> 64);)"};

// The estimate is the quotient or one less.
const Method UnsignedLongByEstimate{
    {{"{0}", "inverse", "~0ULL / (value ? value : 1)"}},
    R"(const __uint128_t high = $(__uint128_t)(x) * d.inverse >> 64;
const {0} estimate = $({0})(high);
return estimate + (x - estimate * d.value >= d.value);)",
    R"(const __uint128_t high = $(__uint128_t)(x) * d.inverse >> 64;
const {0} rest = x - $({0})(high) * d.value;
return rest < d.value ? rest : rest - d.value;)"};

// The inverse is 2^(64 + shift) / |d| + 1, less 2^64. The sums are unsigned, as
// they wrap there and back for the least x and a divisor of 1.
const Method LongByShift{
    {{"{0}", "sign", "value < 0 ? -1 : 1"},
     {"unsigned {0}", "size", "$(unsigned {0})($(__int128_t)(value) * sign)"},
     {"int", "shift", "size > 2 ? 63 - __builtin_clzll(size - 1) : 0"},
     {"{0}", "inverse",
      "$({0})(($(__uint128_t)(1) << (64 + shift)) / (size ? size : 1) + 1)"}},
    R"(const __int128_t high = $(__int128_t)(x) * d.inverse >> 64;
const unsigned {0} sum = $(unsigned {0})(high + x);
const unsigned {0} below = $(unsigned {0})($({0})(sum) >> d.shift);
return $({0})(below + (x < 0)) * d.sign;)"};

// Most signed 64-bit operands are positive, and then 63 bits of x leave room
// for all of the inverse.
const Method LongIfPositive{
    {{"unsigned {0}", "limit", "value > 1 ? 1ULL << 63 : 0"},
     {"unsigned {0}", "size", "value > 1 ? $(unsigned {0})(value) : 2"},
     {"int", "shift", "63 - __builtin_clzll(size - 1)"},
     {"unsigned {0}", "inverse",
      "$(unsigned {0})(($(__uint128_t)(1) << (64 + shift)) / size + 1)"}},
    R"(const unsigned {0} bits = $(unsigned {0})(x);
if (bits >= d.limit)
  return x / d.value;
const __uint128_t wide = bits;
return $({0})(wide * d.inverse >> 64) >> d.shift;)"};

constexpr StringRef Purpose =
    "Gives what / and % do, by multiplying with a reciprocal.";

constexpr const char *InCxx = R"(// {1}
struct @ {{
  {0} value;
{2}
  INLINE explicit @({0} divisor)
      : value(divisor){3} {{}
  INLINE @ &to({0} divisor) {{
    return divisor == value ? *this : *this = @(divisor);
  }
  friend INLINE {0} operator/({0} x, @ d) {{
    {4}
  }
  friend INLINE {0} operator%({0} x, @ d) {{
    {5}
  }
};)";

constexpr const char *InC = R"(/* {1} */
typedef struct {{
  {0} value;
{2}} @;
INLINE @ @_of({0} value) {{
{3}  const @ d = {{value{6}};
  return d;
}
INLINE @ @_to(@ *d, {0} value) {{
  return value == d->value ? *d : (*d = @_of(value));
}
INLINE {0} @_div({0} x, @ d) {{
  {4}
}
INLINE {0} @_mod({0} x, @ d) {{
  {5}
})";

/// "uint", "llong".
std::string wordFor(QualType Type) {
  std::string Word;
  const std::string Words = Type.getAsString();
  for (const StringRef Each : llvm::split(Words, ' '))
    Word += Each.end() == StringRef(Words).end() ? Each : Each.take_front();
  return Word;
}

bool isInTemplate(const FunctionDecl &Function) {
  for (const DeclContext *Scope = &Function; Scope; Scope = Scope->getParent())
    if (const auto *Around = dyn_cast<FunctionDecl>(Scope))
      if (Around->isTemplateInstantiation())
        return true;
  return false;
}

constexpr const char *ForOtherTypes = R"(
template <typename X, typename D>
INLINE auto @(const X &x, const D &d) -> decltype(x {0} d) {{
  return x {0} d;
})";

} // namespace

std::string provide(const Operation &Helper, const Division &D, bool IsInCallee,
                    std::vector<Edit> &Edits) {
  const ASTContext &AST = D.In->getASTContext();
  std::string Code = SourceText(AST, *D.In->getBody()).comment(Helper.Purpose);
  std::string Stem = Helper.Stem + "_" + wordFor(D.type());
  const std::string Type = D.type().getAsString();
  std::string Head = formatv("({0} x, {0} d) {{", Type);
  if (IsInCallee && isInTemplate(*D.In)) {
    // Only a perfect match of the operands is preferred to the template.
    const auto TypeOf = [&](const Expr *E) {
      const QualType Own = plain(E->IgnoreImpCasts()->getType());
      return Own->isBuiltinType() ? Own : D.type();
    };
    const QualType X = TypeOf(D.Op->getLHS()), By = TypeOf(D.divisor());
    Stem = Helper.Stem + "_" + wordFor(X) + "_" + wordFor(By);
    Code += formatv(ForOtherTypes, D.isRemainder() ? "%" : "/");
    if (X != D.type() || By != D.type())
      Head = formatv("({1} left, {2} right) {{\n"
                     "  {0} x = $({0})(left), d = $({0})(right);",
                     Type, X.getAsString(), By.getAsString());
  }
  Code += formatv("\n{0} {1} @{2}\n  {3}\n}", Helper.Inline, Type, Head,
                  Helper.Body);
  return provide(Stem, Code, *D.In, Edits, Helper.Needs);
}

Reciprocal::Reciprocal(QualType Type, Goal For, const FunctionDecl &User,
                       std::vector<Edit> &Edits)
    : IsCxx(User.getASTContext().getLangOpts().CPlusPlus) {
  const bool IsSigned = Type->isSignedIntegerType();
  const bool IsWide = User.getASTContext().getIntWidth(Type) > 32;
  const bool Straight = For == Goal::Throughput;
  const bool HasChoice = IsSigned || !IsWide;
  const Method &How = !HasChoice ? UnsignedLongByEstimate
                      : IsWide   ? (Straight ? LongByShift : LongIfPositive)
                      : IsSigned ? (Straight ? IntByDouble : IntByWideProduct)
                      : Straight ? UnsignedByShift
                                 : UnsignedByWideProduct;
  const std::string Operand = Type.getAsString();
  const auto Fill = [&](StringRef Code) {
    return llvm::join(llvm::split(formatv(false, Code.str().c_str(), Operand,
                                          IsCxx ? "x / d" : "@_div(x, d)")
                                      .str(),
                                  '\n'),
                      IsCxx ? "\n    " : "\n  ");
  };
  std::string Members, Values, Names;
  for (const auto &[Of, Field, Value] : How.Fields) {
    Members += formatv("  {0} {1};\n", Fill(Of), Field);
    Values += IsCxx ? formatv(",\n        {0}({1})", Field, Fill(Value)).str()
                    : formatv("  const {0} {1} = {2};\n", Fill(Of), Field,
                              Fill(Value))
                          .str();
    Names += ", " + Field.str();
  }
  // The name tells the methods apart, since two units may be linked together.
  const std::string Stem = (!HasChoice || IsWide == Straight ? ""
                            : IsWide                         ? "positive_"
                                                             : "simd_") +
                           wordFor(Type) + "_divisor";
  Name = provide(IsCxx ? llvm::convertToCamelFromSnakeCase(Stem, true) : Stem,
                 formatv(false, IsCxx ? InCxx : InC, Operand, Purpose, Members,
                         Values, Fill(How.Quotient), Fill(How.Remainder), Names)
                     .str(),
                 User, Edits);
}

std::string Reciprocal::of(StringRef Divisor) const {
  return formatv(IsCxx ? "{0}({1})" : "{0}_of({1})", Name, Divisor);
}

std::string Reciprocal::of(StringRef Divisor, StringRef Kept) const {
  return IsCxx ? formatv("{0}.to({1})", Kept, Divisor).str()
               : formatv("{0}_to(&{1}, {2})", Name, Kept, Divisor).str();
}

std::string Reciprocal::divide(StringRef Dividend, StringRef By,
                               bool IsRemainder) const {
  return IsCxx ? (Dividend + (IsRemainder ? " % " : " / ") + By).str()
               : formatv("{0}_{1}({2}, {3})", Name, IsRemainder ? "mod" : "div",
                         Dividend, By)
                     .str();
}

} // namespace tma::arithmetic
