// GCC's AutoFDO file, as gcc/auto-profile.cc reads it: a table of names, then a
// tree of counts for each function. Each GCC reads only one version of it, so
// the file is written for the GCC that built the binary.
#include "profiler/export/Formats.h"
#include "profiler/export/LineCounts.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ProfileData/ProfileCommon.h"
#include "llvm/Support/EndianStream.h"

#include <numeric>

using namespace llvm;

namespace tma {
namespace {

constexpr unsigned FirstWithDiscriminators = 13;
constexpr unsigned FirstWithVersion3 = 16;

constexpr uint32_t Magic = 0x67636461;
constexpr uint32_t SummaryTag = 0xa8000000, NamesTag = 0xaa000000,
                   FunctionsTag = 0xac000000, ModulesTag = 0xae000000;
constexpr uint32_t IndirectCall = 7;
constexpr uint32_t NoFile = UINT32_MAX;

struct Words {
  std::string Bytes;

  template <typename Word> void put(std::initializer_list<uint64_t> Values) {
    raw_string_ostream OS(Bytes);
    for (const uint64_t Value : Values)
      support::endian::write<Word>(OS, Value, endianness::little);
  }
  void put(LineCounts::Place At) { put<uint16_t>({At.second, At.first}); }
};

class Writer {
public:
  explicit Writer(bool IsVersion3) : IsVersion3(IsVersion3) { nameOf(""); }

  void addFunction(const std::string &Name, const LineCounts &Counts) {
    // With no entries, GCC would take all of it for dead.
    const uint64_t Entries = std::max<uint64_t>(Counts.Entries, 1);
    MostEntries = std::max(MostEntries, Entries);
    ++Functions;
    Trees.put<uint64_t>({Entries});
    if (IsVersion3)
      Trees.put<uint64_t>({/*Timestamp=*/0});
    addBody(Name, Counts);
  }

  std::string finish() {
    File.put<uint32_t>({Magic, IsVersion3 ? 3U : 2U, 0});
    if (IsVersion3)
      addSummary();
    File.put<uint32_t>({NamesTag, 0});
    if (IsVersion3)
      File.put<uint32_t>({/*Files=*/0});
    File.put<uint32_t>({Names.size()});
    for (const StringRef Name : make_first_range(Names)) {
      File.put<uint32_t>({Name.size() + 1});
      File.Bytes += Name.str() + '\0';
      if (IsVersion3)
        File.put<uint32_t>({NoFile});
    }
    File.put<uint32_t>({FunctionsTag, 0, Functions});
    File.Bytes += Trees.Bytes;
    File.put<uint32_t>({ModulesTag, 0, 0});
    return std::move(File.Bytes);
  }

private:
  uint32_t nameOf(StringRef Name) {
    return Names.try_emplace(Name, Names.size()).first->second;
  }

  void addBody(const std::string &Name, const LineCounts &Body) {
    Trees.put<uint32_t>({nameOf(Name), Body.Lines.size(), Body.Inlined.size()});
    for (const auto &[Place, Line] : Body.Lines) {
      Counts.push_back(Line.Count);
      Trees.put(Place);
      Trees.put<uint32_t>({Line.Targets.size()});
      Trees.put<uint64_t>({Line.Count});
      for (const auto &[Target, Calls] : Line.Targets) {
        Trees.put<uint32_t>({IndirectCall});
        Trees.put<uint64_t>({nameOf(Target), Calls});
      }
    }
    for (const auto &[Call, Callee] : Body.Inlined) {
      Trees.put(Call.first);
      addBody(Call.second, Callee);
    }
  }

  /// For each of some shares of the total, the largest counts that make it up.
  void addSummary() {
    const ArrayRef<uint32_t> Cutoffs = ProfileSummaryBuilder::DefaultCutoffs;
    sort(Counts, std::greater());
    const uint64_t Total = std::reduce(Counts.begin(), Counts.end());
    File.put<uint32_t>({SummaryTag});
    File.put<uint64_t>({Total, Counts.front(), MostEntries, Counts.size(),
                        Functions, Cutoffs.size()});
    uint64_t Taken = 1, Sum = Counts.front();
    for (const uint32_t Cutoff : Cutoffs) {
      while (Taken < Counts.size() &&
             double(Sum) < double(Total) * Cutoff / ProfileSummary::Scale)
        Sum += Counts[Taken++];
      File.put<uint32_t>({Cutoff});
      File.put<uint64_t>({Counts[Taken - 1], Taken});
    }
  }

  bool IsVersion3;
  Words File, Trees;
  MapVector<StringRef, uint32_t> Names;
  std::vector<uint64_t> Counts;
  uint64_t Functions = 0;
  uint64_t MostEntries = 0;
};

} // namespace

Error writeGcc(MutableArrayRef<RecordedBinary> Binaries, double Scale,
               Exported &Out) {
  const unsigned Release = Binaries.front().compiler().Release;
  FunctionCounts Functions;
  for (RecordedBinary &B : Binaries)
    countLines(B, Scale, Release >= FirstWithDiscriminators, Functions);
  if (Functions.empty())
    return createStringError(
        "the profile is empty for the x86-64 code that has debug info; compile "
        "all of the program with -g");
  Writer File(Release >= FirstWithVersion3);
  for (const auto &[Name, Counts] : Functions)
    File.addFunction(Name, Counts);
  Out.Bytes = File.finish();
  return Error::success();
}

} // namespace tma
