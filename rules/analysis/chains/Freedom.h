// Which tests of a chain may change places.
//
// Take any input, and the test that settles it in the original. Those before it
// fail in any order. So a new order is right if each later test that is now
// made first is defined for that input and, in a chain with arms, fails.
#pragma once

#include "rules/analysis/chains/Shortcuts.h"
#include "rules/analysis/conditions/Effort.h"

namespace tma::chains {

/// What it takes for one test to go ahead of an earlier one.
struct Passage {
  /// From the best to the worst.
  enum Terms {
    Free,
    /// It must also ask that the bound before it fails: see boundBefore().
    IfNarrowed,
    /// It reads a field that the earlier one may tell to be absent.
    IfWhole,
    Unproven,
    /// The order is meant: for an effect, or because one makes the other safe.
    Guarded,
  };
  Terms Allowed = Free;
  Note Why;
};

class Freedom {
public:
  Freedom(const Chain &Tests, const clang::FunctionDecl &Function);

  const clang::FunctionDecl &function() const { return Function; }
  double cyclesOf(size_t Test) const { return Facts[Test].Takes.Cycles; }
  double cyclesOf(const clang::Expr &Part) const {
    return conditions::effortOf(Part, Function).Cycles;
  }
  llvm::ArrayRef<Shortcut> shortcutsOf(size_t Test) const {
    return Facts[Test].Shortcuts;
  }
  const Passage &passage(size_t Later, size_t Earlier);
  /// In a ladder such as `x < 10`, `x < 20`: the step before; else null.
  const clang::BinaryOperator *boundBefore(size_t Test) const;

private:
  using Formula = conditions::Formula;
  struct TestFacts {
    conditions::Effort Takes;
    Formula Settles, IsDefined;
    /// What is known when it is about to be evaluated.
    Formula Before;
    decltype(conditions::Interpreter::Fields) Fields;
    std::vector<Shortcut> Shortcuts;
  };

  Passage judge(size_t Later, size_t Earlier);

  const Chain &Tests;
  const clang::FunctionDecl &Function;
  conditions::Interpreter Meaning;
  std::vector<TestFacts> Facts;
  std::map<std::pair<size_t, size_t>, Passage> Judged;
};

} // namespace tma::chains
