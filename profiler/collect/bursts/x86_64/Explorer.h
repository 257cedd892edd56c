// Translates code before a burst gets there.
#pragma once

#include "profiler/collect/bursts/x86_64/CodeCache.h"
#include "profiler/collect/bursts/x86_64/ProgramCode.h"

#include <deque>

namespace tma::x86 {

/// Addresses that may be code, or tables that lead to code.
using Leads = std::deque<uint64_t>;

/// What a thread's registers and the top of its stack point at: above all the
/// places that it will return to.
Leads leadsOfThread(const Registers &R, const ProgramCode &Code);

/// Translates about Budget instructions, breadth first from the leads, and
/// leaves in them what it did not get to.
void explore(Leads &Queue, int Budget, const ProgramCode &Code,
             CodeCache &Cache);

} // namespace tma::x86
