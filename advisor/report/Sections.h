// The parts of the text report. Each begins with an empty line, or writes
// nothing if it has nothing to say.
#pragma once

#include "advisor/report/Figures.h"
#include "advisor/report/Report.h"

#include "llvm/Support/raw_ostream.h"

namespace tma {

void writeFunnel(const Report &R, Marker &Mark, llvm::raw_ostream &Out);
void writeHotspots(const Report &R, Marker &Mark, llvm::raw_ostream &Out);
void writeLoops(const Report &R, Marker &Mark, llvm::raw_ostream &Out);
void writeCausality(const Report &R, llvm::raw_ostream &Out);

void writeStructMap(const StructMap &Map, llvm::raw_ostream &Out);

/// As a diff. Of a long one, a summary and the hunks that matter most to \p F.
void writeChanges(const Report &R, llvm::ArrayRef<FileChange> Changes,
                  const Finding &F, llvm::raw_ostream &Out);

} // namespace tma
