// Makes edited text look like the file around it.
#pragma once

#include "advisor/edit/Edits.h"

namespace tma {

/// Gives the lines that changed, and no others, the file's line ends and the
/// layout that the nearest .clang-format asks for. Without a readable one, the
/// layout stays as it is.
void conformToStyle(FileChange &Change);

} // namespace tma
