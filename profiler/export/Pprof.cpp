// pprof's profile.proto, gzipped. It needs no binary: every location comes with
// its inline stack. Ids are indices plus one, as 0 means none.
#include "profiler/export/Formats.h"
#include "profiler/profile/Wire.h"

#include "llvm/Demangle/Demangle.h"

#include <zlib.h>

using namespace llvm;

namespace tma {
namespace {

/// A message whose fields are numbered from 1, in order.
template <typename... Members> struct Message {
  std::tuple<Members...> Values;

  static void fields(auto &Self, auto Field) {
    uint64_t Number = 0;
    std::apply([&](auto &...Value) { (Field(++Number, Value), ...); },
               Self.Values);
  }
};

using Id = uint64_t;
/// Into the table of strings.
using Text = uint64_t;
/// Type and unit.
using ValueType = Message<Text, Text>;
/// Locations, innermost first, and a value of each type.
using Sample = Message<std::vector<Id>, std::vector<uint64_t>>;
/// Start, limit, offset, file, build-id; has functions, files, lines, inlines.
using Mapping = Message<Id, uint64_t, uint64_t, uint64_t, Text, Text, bool,
                        bool, bool, bool>;
/// Function, line and column.
using Line = Message<Id, uint64_t, uint64_t>;
/// Mapping, address and inline stack.
using Location = Message<Id, Id, uint64_t, std::vector<Line>>;
/// Name, symbol and file.
using Function = Message<Id, Text, Text, Text>;

class Converter {
public:
  explicit Converter(const Profile &P) : P(P) {
    text("");
    for (const Module &M : P.Modules)
      Mappings.push_back(
          {{Mappings.size() + 1, 0, 0, 0, text(M.Path), text(M.BuildId), true,
            M.HasDebugInfo, M.HasDebugInfo, M.HasDebugInfo}});

    // A sample stands for a millisecond, unless it was imported.
    const SampledEvent Main =
        P.Events.empty() ? SampledEvent{"cpu-clock"} : P.Events.front();
    const double Each =
        Main.Count ? double(Main.Count) / double(P.totalSamples()) : 1e6;
    Period = uint64_t(Each);
    Types = {{{text("samples"), text("count")}}, typeOf(Main)};
    const auto Others = make_filter_range(
        P.Events, [](const SampledEvent &E) { return !E.CountAt.empty(); });
    for (const SampledEvent &E : Others)
      Types.push_back(typeOf(E));

    for (const StackNode &Leaf : P.Stacks)
      if (Leaf.Samples)
        addSample(stackOf(Leaf), 0,
                  {Leaf.Samples, uint64_t(double(Leaf.Samples) * Each)});
    for (const auto &[Index, E] : enumerate(Others))
      for (const auto &[Code, Count] : E.CountAt)
        addSample({locationOf(Code)}, MainType + 1 + Index, {Count});
  }

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Types);
    Field(2, Self.Samples);
    Field(3, Self.Mappings);
    Field(4, Self.Locations);
    Field(5, Self.Functions);
    Field(6, Self.Texts);
    Field(10, uint64_t(Self.P.Recorded.WallSeconds * 1e9));
    Field(11, Self.Types[MainType]);
    Field(12, Self.Period);
    Field(14, std::get<0>(Self.Types[MainType].Values));
  }

private:
  static constexpr size_t MainType = 1;

  Text text(StringRef Words) {
    const auto [Known, IsNew] = TextIndices.try_emplace(Words, Texts.size());
    if (IsNew)
      Texts.emplace_back(Words);
    return Known->second;
  }

  ValueType typeOf(const SampledEvent &E) {
    const bool IsClock = StringRef(E.Name).starts_with("cpu-clock") ||
                         StringRef(E.Name).starts_with("task-clock");
    return {{text(IsClock && Types.empty() ? "cpu" : E.Name),
             text(IsClock ? "nanoseconds" : "count")}};
  }

  Id functionOf(StringRef Symbol, StringRef File) {
    const auto [Known, IsNew] = FunctionIds.try_emplace(
        {text(Symbol), text(File)}, Functions.size() + 1);
    if (IsNew)
      Functions.push_back(
          {{Known->second, text(demangle(Symbol)), text(Symbol), text(File)}});
    return Known->second;
  }

  Id locationOf(CodeAddress Code) {
    const auto [Known, IsNew] =
        LocationIds.try_emplace(Code, Locations.size() + 1);
    if (!IsNew)
      return Known->second;
    std::vector<Line> Lines;
    if (const Instruction *Described = P.instructionAt(Code))
      for (const Frame &F : Described->Frames)
        if (F.Function != NoIndex)
          Lines.push_back(
              {{functionOf(P.Functions[F.Function], F.File == NoIndex
                                                        ? StringRef()
                                                        : P.Files[F.File].Path),
                F.Line, F.Column}});
    Locations.push_back(
        {{Known->second, Code.Module == NoIndex ? 0 : Code.Module + 1,
          Code.Address, std::move(Lines)}});
    return Known->second;
  }

  std::vector<Id> stackOf(const StackNode &Leaf) {
    std::vector<Id> Stack = {locationOf(Leaf.Code)};
    for (uint32_t At = Leaf.Caller; At != NoIndex; At = P.Stacks[At].Caller)
      Stack.push_back(locationOf(P.Stacks[At].Code));
    return Stack;
  }

  void addSample(std::vector<Id> Stack, size_t FirstType,
                 ArrayRef<uint64_t> Counts) {
    std::vector<uint64_t> Values(Types.size());
    copy(Counts, &Values[FirstType]);
    Samples.push_back({{std::move(Stack), std::move(Values)}});
  }

  const Profile &P;
  std::vector<ValueType> Types;
  std::vector<Sample> Samples;
  std::vector<Mapping> Mappings;
  std::vector<Location> Locations;
  std::vector<Function> Functions;
  std::vector<std::string> Texts;
  uint64_t Period;

  StringMap<Text> TextIndices;
  DenseMap<std::pair<Text, Text>, Id> FunctionIds;
  std::map<CodeAddress, Id> LocationIds;
};

std::string gzip(std::string Plain) {
  constexpr int GzipWindow = MAX_WBITS + 16;
  z_stream Stream{};
  if (deflateInit2(&Stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GzipWindow,
                   MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
    report_bad_alloc_error("zlib");
  std::string Packed(deflateBound(&Stream, Plain.size()), '\0');
  Stream.next_in = reinterpret_cast<Bytef *>(Plain.data());
  Stream.avail_in = Plain.size();
  Stream.next_out = reinterpret_cast<Bytef *>(Packed.data());
  Stream.avail_out = Packed.size();
  deflate(&Stream, Z_FINISH);
  Packed.resize(Stream.total_out);
  deflateEnd(&Stream);
  return Packed;
}

} // namespace

Error writePprof(const Profile &P, Exported &Out) {
  if (P.totalSamples() == 0)
    return createStringError("the profile is empty; record a longer run");
  wire::Writer File;
  File.message(Converter(P));
  Out.Bytes = gzip(std::move(File.Out));
  return Error::success();
}

} // namespace tma
