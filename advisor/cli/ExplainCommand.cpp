#include "advisor/cli/Commands.h"
#include "advisor/cli/Console.h"
#include "rules/advice/Advise.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {

Expected<int> explainCommand(const Arguments &Args) {
  raw_ostream &Out = standardOutput();
  const std::vector<RuleDescription> All = describeRules();
  if (Args.Operands.empty()) {
    for (const RuleDescription &Rule : All)
      Out << Styled(Style::Bold, formatv("{0,-20}", Rule.Name)) << Rule.Summary
          << '\n';
    Out << "\nFor more on one: tma-advise explain RULE\n";
    return 0;
  }

  // As a report or clang-tidy prints it, too.
  StringRef Name = StringRef(Args.Operands.front()).trim("[]");
  Name.consume_front("tma-");
  const std::vector<RuleDescription> Asked = describeRules(Name);
  if (Asked.empty())
    return createStringError(
        "there is no rule '" + Name + "'; the rules are: " +
        join(map_range(All, [](const auto &Rule) { return Rule.Name; }), ", "));
  ListSeparator Gap("\n");
  for (const RuleDescription &Rule : Asked)
    Out << Gap << Styled(Style::Bold, Rule.Name + ": " + Rule.Summary) << "\n\n"
        << StringRef(Rule.Explanation).trim('\n') << '\n';
  return 0;
}

} // namespace tma
