// try-edit SOURCE OLD NEW PROGRAM [ARGS...]
//
// Verifies the replacement of a text in a source file as if a rule had offered
// it, and prints the verdict. It lets bench/ measure the engine on edits whose
// true effect is known.
#include "advisor/verify/Verify.h"

#include "advisor/project/Files.h"
#include "profiler/collect/Recorder.h"

using namespace llvm;
using namespace tma;

namespace {

StringRef nameOf(Verdict::Kind Result) {
  constexpr StringRef Names[] = {"faster",         "no-gain",   "slower",
                                 "unstable",       "same-code", "wrong",
                                 "does-not-build", "not-tried"};
  return Names[static_cast<size_t>(Result)];
}

} // namespace

int main(int Count, char **Arguments) {
  const ExitOnError Must("try-edit: ");
  if (Count < 5)
    Must(createStringError("usage: SOURCE OLD NEW PROGRAM [ARGS...]"));
  const std::string Source = canonicalPath(Arguments[1]);
  const StringRef Old = Arguments[2];
  const size_t Offset = Must(readText(Source)).find(Old);
  if (Offset == std::string::npos)
    Must(createStringError(Source + " does not contain " + Old));
  const Edit Replacement{Source, static_cast<unsigned>(Offset),
                         static_cast<unsigned>(Old.size()), Arguments[3]};

  Profile First;
  const StartingState Start = Must(StartingState::capture([&] {
    First = Must(record({.Program = {{Arguments + 4, Arguments + Count}}}));
  }));
  const Finding Offer{.Where = {Source}, .Fixes = {{.Edits = {Replacement}}}};
  const Verdict V = Must(verify(Offer, Must(Project::discover(First)),
                                First.Recorded, Start, {}))
                        .Verdicts.front();

  outs() << "verdict: " << nameOf(V.Result);
  if (V.Measured)
    outs() << formatv(" {0:f3} ({1:f3} to {2:f3})", V.Measured->Estimate,
                      V.Measured->Low, V.Measured->High);
  outs() << ' ' << V.Detail << '\n';
}
