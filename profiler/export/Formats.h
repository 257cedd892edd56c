// The formats, one to a file. Each sets Bytes and adds its warnings and flags.
// Executions are divided by Scale, so that sums of them fit the reader's types.
#pragma once

#include "profiler/export/Export.h"
#include "profiler/export/RecordedBinary.h"

namespace tma {

llvm::Error writeBolt(RecordedBinary &B, double Scale, Exported &Out);
llvm::Error writeClang(llvm::MutableArrayRef<RecordedBinary> Binaries,
                       double Scale, Exported &Out);
llvm::Error writeGcc(llvm::MutableArrayRef<RecordedBinary> Binaries,
                     double Scale, Exported &Out);
llvm::Error writePprof(const Profile &P, Exported &Out);

} // namespace tma
