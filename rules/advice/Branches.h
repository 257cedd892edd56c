// What a profile says about the decisions in a piece of source text.
//
// Counts are executions seen in bursts or in hardware branch records, summed
// over all compiled copies of the text. They compare within one function.
// Between functions, compare shares.
#pragma once

#include "rules/advice/Site.h"

namespace tma {

/// How a condition came out.
struct Outcomes {
  double Held = 0;
  double Failed = 0;

  double runs() const { return Held + Failed; }
  double odds() const { return runs() > 0 ? Held / runs() : 0; }
};

/// The machine branches that some text became, taken together.
struct BranchCost {
  /// How many there are among the code that was seen to run. None means that
  /// the text is cold, or that the compiler found a way without any.
  unsigned Conditional = 0;
  unsigned Indirect = 0;
  /// Their executions; 0 if there are only samples of misses.
  double Runs = 0;
  /// The highest part of its executions in which one of them is mispredicted,
  /// among those that matter. Absent if there are only samples of misses.
  std::optional<double> MissRate;
  /// Of all the run's mispredictions.
  double MissShare = 0;
  /// Of the run's time, what those cost. Absent if there is no model.
  std::optional<double> TimeShare;
  /// The hardware samples or records of misses; 0 if they are modelled.
  uint64_t MissSamples = 0;

  /// Whether a rule may fire on these mispredictions, whatever their source.
  bool isUnpredictable() const;
  /// "mispredicted 31% of the time (modelled), which costs 40% of the run"
  std::string describe() const;
};

/// Where an indirect call or jump went.
struct BranchTarget {
  /// Demangled; empty if it is not known.
  std::string Function;
  /// Of the first instruction there, which tells the cases of a switch apart.
  SourcePosition Where;
  /// Of the branch's executions.
  double Share = 0;
};

class Branches {
public:
  /// \p Function holds all the text that will be asked about.
  Branches(const UnitContext &Unit, const clang::FunctionDecl &Function);
  ~Branches();

  /// For the condition of an `if`, a loop or a `?:`, or an operand of `&&`,
  /// `||` or `!` in one. Nothing if the machine code does not tell, as when the
  /// compiler used no branch for it.
  std::optional<Outcomes> outcomesOf(const clang::Expr &Condition) const;

  /// The jumps that the condition's branches took, by how it came out.
  Outcomes jumpsOf(const clang::Expr &Condition) const;

  /// For a statement, an arm, a case label or a condition.
  std::optional<double> runsOf(const clang::Stmt &Text) const;

  /// Of all branches in the text, with the callees that were inlined there.
  BranchCost costIn(const clang::Stmt &Text) const;
  /// Of an `if`, `switch`, `?:` or loop without its arms. For anything else,
  /// such as a call, the same as costIn().
  BranchCost costOf(const clang::Stmt &Decision) const;

  /// Of a call, a `switch` or a computed `goto`; the most frequent first. Empty
  /// if it is no indirect branch, or there are only samples of misses.
  std::vector<BranchTarget> targetsOf(const clang::Stmt &Jump) const;

  /// Of the run's time, that in the text and in what it calls.
  double shareOf(clang::SourceRange Text) const;
  double shareOf(const clang::Stmt &Text) const {
    return shareOf(Text.getSourceRange());
  }

private:
  class Reader;
  std::unique_ptr<Reader> Read;
};

/// Setting up takes a pass over the profile, so a rule that checks many sites
/// of one function keeps one of these.
class BranchesByFunction {
public:
  const Branches &at(const Site &Where, const UnitContext &Unit) {
    return Known.try_emplace(Where.Function, Unit, *Where.Function)
        .first->second;
  }

private:
  std::map<const clang::FunctionDecl *, Branches> Known;
};

/// The part of a site's time that is a wait for main memory.
double waitForMemoryIn(const Site &Hot);

/// For Rule::ownSites(): the statements that \p IsWanted, in each instantiation
/// of the user's functions that the profile mentions, in a loop or not. Of a
/// site's evidence only the share and the time are set. A misprediction is
/// sampled where the branch leads, so that is the share of the loop or else the
/// function around.
std::vector<std::unique_ptr<Site>>
findDecisions(const UnitContext &Unit,
              llvm::function_ref<bool(const clang::Stmt &)> IsWanted);

} // namespace tma
