// Writes a nest in a new order, from the pieces of its old text.
#pragma once

#include "rules/analysis/rewrite/Expander.h"

namespace tma::analysis {

class NestPrinter {
public:
  NestPrinter(const LoopNest &Nest, SourceText &Text, Span Whole)
      : Nest(Nest), Text(Text), Spell(Nest, Text), Whole(Whole),
        Arrays(Nest, Text, Spell, Whole) {}

  /// Makes a sum wrap around instead of overflowing.
  llvm::Error makeUnsigned(const Access &Update);

  struct Printed {
    std::string Code;
    bool IsOneStatement = true;
    /// If only headers and single expressions changed: those changes, which
    /// keep the user's layout to the byte.
    std::optional<Touchups> InPlace;
  };
  llvm::Expected<Printed> print(const Schedule &Order,
                                llvm::ArrayRef<Expansion> Expanded);

private:
  llvm::Error restructure(const Schedule &Order,
                          llvm::ArrayRef<Expansion> Expanded, Printed &Result);
  llvm::Expected<std::string> header(const Scheduled &Loop);
  llvm::Expected<std::string> loop(const Scheduled &Loop);
  llvm::Expected<std::vector<std::string>> body(const Schedule &Parts,
                                                const Node *Level);
  llvm::Expected<Touchups> swapHeaders(const Schedule &Order);
  std::string commentsBefore(const Node &N);
  std::string commentsAfter(const Node &N);
  std::string once(Span Comments, bool OwnLines);
  Span headerComment(const Node &Loop) const;

  const LoopNest &Nest;
  SourceText &Text;
  Speller Spell;
  Span Whole;
  Touchups Changes;
  Expander Arrays;
  std::set<Span> PrintedComments;
};

} // namespace tma::analysis
