// How the fixes of two findings bear on each other.
#pragma once

#include "rules/advice/Finding.h"

namespace tma {

/// Whether they cure the same code, or edit the same text.
bool areRivals(const Finding &A, const Finding &B);

/// Whether the proof of each still holds once the other has been made.
bool areIndependent(const Finding &A, const Finding &B);

} // namespace tma
