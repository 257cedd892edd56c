// Keeps the basic blocks that traces met most often, whole and linked. Which
// way a source condition went shows only in where its branch leads.
#pragma once

#include "profiler/diagnose/CodeModel.h"

namespace tma {

/// Gives their instructions entries, and sets Instruction::Leaves and Ways and
/// Profile::Fetched. Needs the mispredictions and Module::Flow.
void storeHotBlocks(CodeModel &Code, Profile &P);

} // namespace tma
