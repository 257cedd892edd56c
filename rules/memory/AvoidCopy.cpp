// Spares the copies and allocations that a program does not need.
//
// Before:  int score(std::string word);
//          for (auto word : words) { std::vector<int> hits; ... }
// After:   int score(const std::string &word);
//          std::vector<int> hits;
//          for (const auto &word : words) { hits.clear(); ... }
#include "rules/analysis/copies/Waste.h"

using namespace tma::copies;

namespace tma {
namespace {

class AvoidCopy final : public WasteRule {
public:
  // A reference is better than a move, and that than a reused buffer.
  AvoidCopy()
      : WasteRule({spotCopiedVariable, spotCopiedArguments, spotCopiedResult,
                   spotRebuiltString, spotComparedSubstring, spotLastCopy,
                   spotFreshContainer, spotFreshBlock}) {}

private:
  llvm::StringRef explanation() const override {
    return R"(To copy a string or a container is to allocate, to copy the elements, and later
to free them. C++ does all that without a sign in the source.

    int score(std::string word);       ->   int score(const std::string &word);
    for (auto row : rows)              ->   for (const auto &row : rows)
    auto name = names[i];              ->   const auto &name = names[i];
    Tags tags() const;                 ->   const Tags &tags() const;
    rows.push_back(row);               ->   rows.push_back(std::move(row));
    text = text + word;                ->   text += word;
    s.substr(i, 3) == key              ->   string_view(s).substr(i, 3) == key
    for (...) {                             std::vector<int> seen;
      std::vector<int> seen(n);        ->   for (...) {
                                              seen.assign(n, 0);

The rule fires where call stacks show time in malloc, free, memcpy, copy
constructors, destructors or page faults, and charges that to the line that
caused it. A copy becomes a reference only if nothing changes it, and nothing
can change its original meanwhile: no alias, no callee, no reallocation, and no
other thread once a lock is released.

Assumptions that an edit may need:
  plain-copies    a class's own copy constructor gives an equal object, and its
                  destructor only frees it
  private-layout  no code outside the project calls the function
)";
  }
};

const RuleRegistry::Add<AvoidCopy>
    Entry("avoid-copy",
          "Spare needless copies, and buffers that are made anew");

} // namespace
} // namespace tma
