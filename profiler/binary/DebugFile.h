#pragma once

#include "profiler/binary/ElfImage.h"

namespace tma {

bool hasDwarf(const ElfImage &Image);

/// The file into which the image's debug info was split off, found on this
/// machine by build-id or by .gnu_debuglink; null if there is none.
std::unique_ptr<ElfImage>
findDebugFile(const ElfImage &Image,
              llvm::StringRef DebugRoot = "/usr/lib/debug");

} // namespace tma
