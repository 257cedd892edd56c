// Makes room in a container once, where it would grow step by step.
//
// Before:  std::vector<int> out;
//          for (int x : in) out.push_back(f(x));
// After:   std::vector<int> out;
//          out.reserve(in.size());
//          for (int x : in) out.push_back(f(x));
#include "rules/analysis/copies/Waste.h"

namespace tma {
namespace {

class Reserve final : public copies::WasteRule {
public:
  Reserve() : WasteRule({copies::spotGrowth, copies::spotExactReserve}) {}

private:
  llvm::StringRef explanation() const override {
    return R"(A vector or a string that runs out of room allocates a larger block, moves its
elements and frees the old one; a hash table rehashes. A large block is fresh
from the kernel, and faults page by page. With reserve(), that happens once.

    std::vector<int> out;                   std::vector<int> out;
                                       ->   out.reserve(in.size());
    for (int x : in)                        for (int x : in)
      out.push_back(f(x));                    out.push_back(f(x));

The rule fires where call stacks show time in a container's growth. It counts
the elements through counted, range-based, nested and conditional loops, and
through algorithms with a back_inserter. A count that the program might not
reach is used only if it is the size of data that is in memory already. A
container that may not be empty is reserved for only if it is, so that its
growth stays geometric. Nothing may ask for the capacity, or see the order of
a hash table.

Assumptions that an edit may need:
  plain-copies  the elements' own copy and move constructors give equal
                objects, and their destructor only frees them
)";
  }
};

const RuleRegistry::Add<Reserve>
    Entry("reserve", "Reserve room in a container that grows in a loop");

} // namespace
} // namespace tma
