// Samples have call stacks, but land one instruction after a stall. The model
// moves time back to the instruction at fault, which may have no sample and so
// no stack. It takes its callers from the sampled instruction that follows it.
#pragma once

#include "profiler/profile/Profile.h"

namespace tma {

/// The part of an instruction that ran on behalf of one chain of callers.
struct Slice {
  CodeAddress Code;
  uint32_t Caller = NoIndex; ///< Into Profile::Stacks.
  /// Of the instruction's time.
  double Fraction = 0;
  /// The time, which may be none. All slices add up to the samples in modules.
  double Samples = 0;
};

/// Of every instruction in a module that has samples.
std::vector<Slice> slicesOf(const Profile &P);

/// The function that really holds the code, not one inlined into it. Into
/// Profile::Functions, or NoIndex.
uint32_t holderOf(const Instruction *Code);

} // namespace tma
