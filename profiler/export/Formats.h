// The formats, one to a file. Each sets Bytes and adds its warnings and flags.
// Executions are divided by Scale, so that sums of them fit the reader's types.
#pragma once

#include "profiler/export/Export.h"
#include "profiler/export/Subject.h"

namespace tma {

llvm::Error writeBolt(Subject &S, double Scale, Exported &Out);
llvm::Error writeClang(llvm::MutableArrayRef<Subject> Subjects, double Scale,
                       Exported &Out);
llvm::Error writeGcc(llvm::MutableArrayRef<Subject> Subjects, double Scale,
                     Exported &Out);
llvm::Error writePprof(const Profile &P, Exported &Out);

} // namespace tma
