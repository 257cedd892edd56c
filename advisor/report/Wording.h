// The sentences of a report that are about the whole run, or about a verdict.
#pragma once

#include "advisor/report/Report.h"

namespace tma {

/// "./app ran for 1.24 s: 4,012 samples, 212 traced bursts"
std::string describeRun(const Run &Recorded,
                        llvm::ArrayRef<SampledEvent> Events);

/// Those of the profile, or else the timer, unless nothing was sampled at all.
std::vector<SampledEvent> eventsOf(const Run &Recorded,
                                   llvm::ArrayRef<SampledEvent> Events);

/// "3.1x faster (2.9 to 3.3)"
std::string describeGain(const Speedup &S);

/// "3.1x faster (2.9 to 3.3), same results"
std::string describeVerdict(const Verdict &V, const Verification &All);

/// "src/blur.cpp:12"
std::string describePlace(const Report &R, llvm::StringRef File, unsigned Line);

/// The file and line, or else the function and the module.
std::string describePlace(const Report &R, const Whereabouts &Where);

/// Whether it has edits or flags to try.
bool isMeasurable(const Finding &F);

/// "add to CMakeLists.txt, after project(): `add_compile_options(-O3)`"
std::string describeLine(const Report &R, const BuildChange &Change);

/// The user's command line again, with \p Action and what \p F must assume.
std::string commandFor(const Report &R, llvm::StringRef Action, const Fix *F);

/// How it all came out, and what the user can type next.
std::string describeNextStep(const Report &R);

} // namespace tma
