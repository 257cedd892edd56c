#include "profiler/collect/counters/table/Formula.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace llvm;

namespace tma::pmu {
namespace {

using Result = std::optional<Value>;

Result combine(Result Left, const Result &Right,
               function_ref<double(double, double)> Operation) {
  if (!Left || !Right)
    return std::nullopt;
  Left->Number = Operation(Left->Number, Right->Number);
  for (const StringRef Event : Right->Events)
    if (!is_contained(Left->Events, Event))
      Left->Events.push_back(Event);
  return std::isfinite(Left->Number) ? Left : std::nullopt;
}

/// The value of one that also rests on the events of another.
Result needing(const Result &Chosen, const Result &Other) {
  return combine(Chosen, Other, [](double A, double) { return A; });
}

class Interpreter {
public:
  Interpreter(StringRef Formula, Names Lookup)
      : Rest(Formula), Lookup(Lookup) {}

  Result whole() {
    const Result R = alternatives();
    return Malformed || !Rest.trim().empty() ? std::nullopt : R;
  }

private:
  bool take(StringRef Token) {
    Rest = Rest.ltrim();
    return Rest.consume_front(Token);
  }

  void expect(StringRef Token) { Malformed |= !take(Token); }

  Result alternatives() {
    Result R = choice();
    while (take("??"))
      if (const Result Next = choice(); !R)
        R = Next;
    return R;
  }

  Result choice() {
    Result Then = comparison();
    if (!take("if "))
      return Then;
    const Result Condition = comparison();
    expect("else ");
    Result Else = choice();
    if (!Condition)
      return std::nullopt;
    if (Condition->Number == 0)
      std::swap(Then, Else);
    // Where counts decide, either arm may be wanted, so both must be counted.
    return Condition->Events.empty() ? Then
                                     : needing(needing(Then, Else), Condition);
  }

  Result comparison() {
    Result R = sum();
    return take("<") ? combine(R, sum(), std::less()) : R;
  }

  Result sum() {
    for (Result R = product();;)
      if (take("+"))
        R = combine(R, product(), std::plus());
      else if (take("-"))
        R = combine(R, product(), std::minus());
      else
        return R;
  }

  Result product() {
    for (Result R = operand();;)
      if (take("*"))
        R = combine(R, operand(), std::multiplies());
      else if (take("/"))
        R = combine(R, operand(), std::divides());
      else
        return R;
  }

  Result operand() {
    if (take("(")) {
      Result R = alternatives();
      expect(")");
      return R;
    }
    const StringRef Word = Rest.take_while(
        [](char C) { return isAlnum(C) || StringRef("_.:").contains(C); });
    Rest = Rest.drop_front(Word.size());
    Malformed |= Word.empty();
    if (Word == "min" || Word == "max")
      return extreme(Word == "min");
    if (double Number = 0; !Word.empty() && isDigit(Word.front())) {
      Malformed |= !to_float(Word, Number);
      return Value{Number};
    }
    return Lookup(Word);
  }

  Result extreme(bool Least) {
    expect("(");
    const Result First = alternatives();
    expect(",");
    const Result Second = alternatives();
    expect(")");
    return combine(First, Second, [&](double A, double B) {
      return Least ? std::min(A, B) : std::max(A, B);
    });
  }

  StringRef Rest;
  Names Lookup;
  bool Malformed = false;
};

} // namespace

std::optional<Value> evaluate(StringRef Formula, Names Lookup) {
  return Interpreter(Formula, Lookup).whole();
}

} // namespace tma::pmu
