#include "advisor/annotate/Notes.h"

#include "advisor/report/Figures.h"
#include "advisor/report/Names.h"
#include "profiler/profile/ByteSize.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

/// Of all misses or events of a kind, and of an instruction's executions.
constexpr double NotableShare = 0.02;
constexpr double NotableSeconds = 0.005;

std::string describeMisses(const std::optional<Misses> &M, StringRef Noun) {
  if (!M || M->Share < NotableShare)
    return "";
  Marker Mark;
  std::string Text = Mark.percent(M->Share, M->How) + " of all " + Noun.str();
  if (M->Rate >= NotableShare)
    Text += ", " + Mark.percent(*M->Rate, M->How) + " of its runs";
  return Text;
}

std::string describeAccess(const AccessPattern &A) {
  if (A.Kind == AccessPattern::Shape::Scattered)
    return "scattered over at least " + byteSize(A.Span);
  if (A.Kind != AccessPattern::Shape::Strided)
    return "";
  return formatv("steps {0}, uses {1} of {2} bytes",
                 byteSize(std::abs(A.Stride)), A.BytesUsedPerLine,
                 CacheLineBytes);
}

} // namespace

std::string causeIn(const Profile &P, const Portion &Code,
                    const TopDown &Counted) {
  return Marker().cause(diagnose(P, Code, Counted).Tree);
}

std::vector<std::string> notesOn(const Profile &P, CodeAddress Code,
                                 bool IsHot) {
  std::vector<std::string> Notes;
  if (const Instruction *I = P.instructionAt(Code); I && IsHot) {
    Notes.push_back(causeIn(P, {{Code, 1}}));
    append_range(Notes, map_range(I->Accesses, describeAccess));
    Notes.push_back(describeMisses(I->L3Misses, "L3 misses"));
    Notes.push_back(describeMisses(I->Mispredicts, "mispredicts"));
    if (I->Leaves == Exit::Conditional && I->Traced > 0)
      Notes.push_back(percent(double(I->Taken) / double(I->Traced)) + " taken");
  }
  for (const SampledEvent &E : P.Events)
    if (const auto At = E.CountAt.find(Code);
        At != E.CountAt.end() && E.Count > 0 &&
        double(At->second) >= NotableShare * double(E.Count))
      Notes.push_back(percent(double(At->second) / double(E.Count)) + " of " +
                      E.Name);
  erase(Notes, "");
  return Notes;
}

std::vector<std::string> notesOn(const Profile &P, const CostMap::Line &L,
                                 bool IsHot) {
  std::vector<std::string> Notes{IsHot ? causeIn(P, L.Code) : ""};
  for (const KernelEntry *Entry : L.Entries) {
    const bool IsWork =
        is_contained(make_pointer_range(P.Recorded.Waits.InKernel), Entry);
    if (Entry->Seconds >= NotableSeconds)
      Notes.push_back(formatv("{0} {1} for {2}", duration(Entry->Seconds),
                              IsWork ? "in the kernel" : "waiting",
                              describe(*Entry)));
  }
  erase(Notes, "");
  return Notes;
}

} // namespace tma
