#include "profiler/collect/Shortfalls.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

/// Samples may miss this much of the CPU time before that is worth a mention.
constexpr double TolerableShare = 0.25;
constexpr double TolerableSeconds = 0.25;

} // namespace

std::optional<std::string> explainNoSamples(const Refusal &Perf) {
  const std::optional<Refusal> Ptrace = probePtrace();
  if (!Ptrace)
    return std::nullopt;
  return formatv("Nothing was sampled: perf_event_open is refused, as {0}, and "
                 "so is ptrace, as {1}.",
                 sentence(Perf), sentence(*Ptrace));
}

std::string explainFewSamples(const Refusal &Perf) {
  return "Samples are few, and miss short-lived threads: perf_event_open is "
         "refused, as " +
         sentence(Perf) + ".";
}

std::vector<std::string> explainGaps(const Profile &P) {
  const Run &R = P.Recorded;
  std::vector<std::string> Notes;
  const double Sampled = double(P.totalSamples() + R.LostSamples) / 1000;
  if (R.UserSeconds - Sampled >
      TolerableSeconds + TolerableShare * R.UserSeconds)
    Notes.push_back(formatv(
        "Samples cover {0:f2} s of {1:f2} s of user time, because threads or "
        "processes that live for a few milliseconds, and setuid programs, get "
        "none; record a run in which they live longer.",
        Sampled, R.UserSeconds));
  if (R.LostSamples * 100 > P.totalSamples())
    Notes.push_back(formatv(
        "{0} samples were lost, because they came faster than they could be "
        "read; leave a CPU free, or raise `ulimit -l`.",
        R.LostSamples));
  return Notes;
}

} // namespace tma
