// What a listing says beside a row. A modelled figure has its mark.
#pragma once

#include "advisor/annotate/CostMap.h"

namespace tma {

/// "~80% DRAM latency"; empty if there are too few samples to tell.
std::string causeIn(const Profile &P, const Portion &Code,
                    const TopDown &Counted = {});

/// The events that occur at it. If it \p IsHot, also why: how it walks through
/// memory, and how often it misses.
std::vector<std::string> notesOn(const Profile &P, CodeAddress Code,
                                 bool IsHot);

/// Its waits and its work in the kernel. If it \p IsHot, also why.
std::vector<std::string> notesOn(const Profile &P, const CostMap::Line &L,
                                 bool IsHot);

} // namespace tma
