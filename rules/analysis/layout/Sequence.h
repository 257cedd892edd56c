// Fields are constructed in the order of their declarations and destroyed in
// the reverse. This finds the pairs for which a program could notice.
#pragma once

#include "rules/analysis/layout/FieldLists.h"

#include <map>

namespace tma::analysis {

/// For an earlier field and a later one, by index, why they must stay so.
using KeptOrder = std::map<std::pair<unsigned, unsigned>, Note>;

/// Adds what copying, comparing and destroying a record need.
void addOrderOfMembers(const clang::RecordDecl &Record, KeptOrder &Kept);

/// Adds what evaluating one list needs.
void addOrderOfValues(const FieldList &List, const clang::RecordDecl &Record,
                      KeptOrder &Kept);

} // namespace tma::analysis
