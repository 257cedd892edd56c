// What the machine code of a loop consists of.
#pragma once

#include "profiler/binary/FlowGraph.h"

namespace tma {

/// \p Code is that of the whole function.
InstructionMix mixOf(const FlowGraph &Graph, uint32_t Loop,
                     llvm::ArrayRef<uint8_t> Code);

} // namespace tma
