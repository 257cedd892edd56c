// A rule looks at one hot site and its evidence, and may offer a finding.
#pragma once

#include "rules/advice/Finding.h"
#include "rules/advice/Site.h"

#include "llvm/Support/Registry.h"

namespace tma {

class Rule {
public:
  virtual ~Rule() = default;

  /// What `tma-advise explain` prints.
  virtual llvm::StringRef explanation() const = 0;

  /// Whether check() also takes the sites that are no loops.
  virtual bool checksLooplessSites() const { return false; }

  /// A rule whose subjects are not loops finds its own, and check() then gets
  /// only those.
  virtual std::optional<std::vector<std::unique_ptr<Site>>>
  ownSites(const UnitContext & /*Unit*/) const {
    return std::nullopt;
  }

  /// Called for each instantiation of the site's code.
  virtual std::optional<Finding> check(const Site &Hot,
                                       const UnitContext &Unit) const = 0;

protected:
  /// A finding that spans the site and carries its share.
  static Finding findingAt(const Site &Where, std::string Message);
};

using RuleRegistry = llvm::Registry<Rule>;

} // namespace tma

extern template class llvm::Registry<tma::Rule>;
