// Writes a nest in a new order, from the pieces of its old text.
#pragma once

#include "rules/analysis/nest/Temporaries.h"
#include "rules/analysis/rewrite/Speller.h"

namespace tma {

class NestPrinter {
public:
  NestPrinter(const LoopNest &Nest, SourceText &Text, Span Whole)
      : Nest(Nest), Text(Text), Spell(Nest, Text), Whole(Whole) {}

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
                                llvm::ArrayRef<Expansion> Expansions);

private:
  llvm::Error restructure(const Schedule &Order, Printed &Result);
  llvm::Error prepareArrays();
  std::string inStrips(llvm::StringRef Body);
  llvm::Error rename(const Expansion &Each);
  std::string homeOf(const Expansion &Each);
  llvm::Expected<std::string> header(const Scheduled &Loop);
  std::string headerWith(const CountedLoop &Loop, llvm::StringRef Start,
                         llvm::StringRef Test);
  llvm::Expected<std::string> statement(const Node &N);
  llvm::Expected<std::string> loop(const Scheduled &Loop);
  llvm::Expected<std::vector<std::string>> body(const Schedule &Parts,
                                                const Node *Level);
  llvm::Expected<Touchups> swapHeaders(const Schedule &Order);
  std::string commentsBefore(const Node &N);
  std::string commentsAfter(const Node &N);
  std::string once(Span Comments, bool OwnLines);
  Span headerComment(const Node &Loop) const;
  llvm::Error inMacro(const clang::Stmt *S) const;

  const LoopNest &Nest;
  SourceText &Text;
  Speller Spell;
  Span Whole;
  Touchups Changes;
  llvm::ArrayRef<Expansion> Expansions;
  std::set<Span> PrintedComments;

  /// For expanded variables: the length of their arrays and the index.
  std::string ArrayLength, ArrayIndex;
  /// Set if the root loop runs in strips of that length.
  std::string StripBegin, StripEnd;
};

} // namespace tma
