// The time that managing memory takes, by the line of the user's that caused
// it.
#pragma once

#include "rules/advice/TextSpan.h"

namespace tma {

/// What the time went to. These are bits.
enum Overhead : unsigned {
  Growing = 1,    ///< A container moves to a larger block, or rehashes.
  Allocating = 2, ///< Any other malloc or free.
  Copying = 4,    ///< memcpy, copy constructors and destructors.
  Building = 8,   ///< The library's other constructors.
  Faulting = 16,  ///< The kernel maps, zeroes and unmaps pages.
  OwnCode = 32,   ///< The line's own instructions, which may be a plain copy.
};

/// Shares of the CPU time, the kernel's included, by file, line and kind.
using Bill = std::map<std::tuple<uint32_t, unsigned, Overhead>, double>;

Bill overheadOf(const Profile &P);

/// The part of \p All that is on the lines of \p Text, and of those kinds.
/// Compilers do not agree on columns.
Bill billFor(const Bill &All, const TextSpan &Text, unsigned Kinds);

double totalOf(const Bill &Items, unsigned Kinds = ~0U);

/// "41% of the time in malloc and free, 12% in copying"
std::string describe(const Bill &Items);

} // namespace tma
