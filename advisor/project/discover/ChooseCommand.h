#pragma once

#include "advisor/project/discover/BuildTree.h"

namespace tma {

/// Of the tree's commands for a unit's file, the one that made that unit. It is
/// not Known if they differ and nothing tells them apart, and in Doubt if the
/// binary has the file more than once.
std::optional<CompileCommand> chooseCommand(const BuildTree &Tree,
                                            const UnitInfo &Unit,
                                            const BinaryInfo &Binary);

} // namespace tma
