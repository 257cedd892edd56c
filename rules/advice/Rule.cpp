#include "rules/advice/Rule.h"

LLVM_INSTANTIATE_REGISTRY(tma::RuleRegistry)
