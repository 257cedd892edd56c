// The layouts are those of perf.data-file-format.txt in Linux's tools/perf.
#include "profiler/collect/perf_data/file/Header.h"

#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace tma::perf {
namespace {

constexpr StringLiteral Magic = "PERFILE2";
constexpr StringLiteral FirstMagic = "PERFFILE";
constexpr StringLiteral BigEndianMagic = "2ELIFREP";
constexpr uint64_t PipeHeaderBytes = 16;
constexpr uint64_t MaxSectionBytes = uint64_t{64} << 20;
constexpr uint64_t MaxIdTableBytes = uint64_t{4} << 20;
constexpr size_t MaxEvents = 4096;
/// The ids of 4096 CPUs times 1024 events or threads.
constexpr size_t MaxIds = size_t{4} << 20;

struct Section {
  uint64_t Offset, Size;
};

struct FileHeader {
  uint64_t Magic, Size, EventBytes;
  Section Events, Data, Unused;
  /// Of the 256, only the first are defined.
  uint64_t Features;
};

enum Feature : uint64_t {
  BuildIdsFeature = 2,
  HostNameFeature = 3,
  ArchitectureFeature = 6,
  CpuNameFeature = 8,
  CpuIdFeature = 9,
  CommandLineFeature = 11,
  EventNamesFeature = 12,
  PmusFeature = 16,
  CachesFeature = 20,
};

/// Empty unless all of it is there.
std::vector<uint8_t> contentsOf(Section S, Input &In,
                                uint64_t MaxBytes = MaxSectionBytes) {
  In.seek(S.Offset);
  const Bytes Found = In.peek(std::min(S.Size, MaxBytes));
  return Found.size() == S.Size ? Found.vec() : std::vector<uint8_t>();
}

StringRef takeString(Fields &In) { return In.text(In.take<uint32_t>()); }

/// A count, then so many entries.
void forEachEntry(Fields &In, function_ref<void()> Take) {
  for (auto Left = In.take<uint32_t>(); Left && !In.overran(); --Left)
    Take();
}

void readCaches(Fields &In, Machine &Host) {
  In.skip(sizeof(uint32_t)); // The version.
  std::map<uint32_t, uint64_t> BytesOfLevel;
  forEachEntry(In, [&] {
    const auto Level = In.take<uint32_t>();
    In.skip(3 * sizeof(uint32_t)); // Line size, sets and ways.
    const bool HoldsData = takeString(In) != "Instruction";
    StringRef Size = takeString(In);
    takeString(In); // Its CPUs.
    if (uint32_t Kilobytes = 0; HoldsData && Size.consume_back("K") &&
                                to_integer(Size, Kilobytes, 10) && Kilobytes)
      BytesOfLevel.try_emplace(Level, uint64_t{Kilobytes} << 10);
  });
  Host.L1DataBytes =
      BytesOfLevel.try_emplace(1, Host.L1DataBytes).first->second;
  Host.L2Bytes = BytesOfLevel.try_emplace(2, Host.L2Bytes).first->second;
}

Error damagedHeader() {
  return createStringError(
      "its header is damaged or cut short; copy it or record it again");
}

} // namespace

std::pair<std::string, std::string> buildIdIn(Bytes Whole) {
  constexpr uint16_t HasSize = 1 << 15;
  constexpr size_t MaxIdBytes = 20;
  Fields In(Whole);
  const uint16_t Misc = In.take<perf_event_header>().misc;
  In.skip(sizeof(pid_t));
  const Bytes Id = In.array(MaxIdBytes);
  const auto Size = static_cast<uint8_t>(In.take<uint32_t>());
  return {In.lastText().str(),
          toHex(Misc & HasSize ? Id.take_front(Size) : Id, /*LowerCase=*/true)};
}

bool Header::isAtStartOf(Input &In) {
  return is_contained({Magic, FirstMagic, BigEndianMagic},
                      toStringRef(In.peek(Magic.size())));
}

Expected<Header> Header::read(Input &In) {
  Fields Start(In.peek(PipeHeaderBytes));
  if (Start.text(Magic.size()) == BigEndianMagic)
    return createStringError("it was recorded on a big-endian machine; only "
                             "those from little-endian ones can be read");
  Header H;
  H.IsPipe = Start.take() == PipeHeaderBytes;
  if (H.IsPipe)
    In.skip(PipeHeaderBytes);
  else if (Error Failure = H.readSections(In))
    return Failure;
  return H;
}

Error Header::readSections(Input &In) {
  if (Error Failure = In.makeSeekable())
    return Failure;
  const auto File = Fields(In.peek(sizeof(FileHeader))).take<FileHeader>();
  if (File.EventBytes < PERF_ATTR_SIZE_VER0 + sizeof(Section))
    return damagedHeader();
  const std::vector<uint8_t> Table = contentsOf(File.Events, In);
  for (Fields Entries(Table); Entries.rest().size() >= File.EventBytes &&
                              Events.size() < MaxEvents &&
                              EventOfId.size() < MaxIds;) {
    const Bytes Attributes = Entries.array(File.EventBytes - sizeof(Section));
    addEvent(Attributes,
             contentsOf(Entries.take<Section>(), In, MaxIdTableBytes));
  }
  if (Events.empty())
    return damagedHeader();

  // perf writes the size, and the features after the data, only as it ends.
  if (File.Data.Size != 0) {
    DataEnd = SaturatingAdd(File.Data.Offset, File.Data.Size);
    const uint64_t Present = File.Size < sizeof File ? 0 : File.Features;
    const std::vector<uint8_t> Index =
        contentsOf({*DataEnd, popcount(Present) * sizeof(Section)}, In);
    Fields Sections(Index);
    for (const uint64_t Number : seq<uint64_t>(CachesFeature + 1))
      if (Present >> Number & 1)
        addFeature(Number, contentsOf(Sections.take<Section>(), In));
  }
  In.seek(File.Data.Offset);
  return Error::success();
}

void Header::addEvent(Bytes Attributes, Bytes Ids) {
  if (Events.size() == MaxEvents)
    return;
  // The struct has grown over the years, and will again.
  Described &Added = Events.emplace_back();
  copy(Attributes.take_front(sizeof Added.Attributes),
       reinterpret_cast<uint8_t *>(&Added.Attributes));
  for (const uint64_t Id : Fields(Ids).array<Word>(Ids.size() / sizeof(Word)))
    EventOfId[Id] = Events.size() - 1;
}

void Header::nameEvents(Bytes Contents) {
  Fields In(Contents);
  const auto Count = In.take<uint32_t>();
  const auto AttributeBytes = In.take<uint32_t>();
  for (uint32_t Index = 0; Index < Count && !In.overran(); ++Index) {
    In.skip(AttributeBytes);
    const auto IdCount = In.take<uint32_t>();
    const StringRef Name = takeString(In);
    const ArrayRef<Word> Ids = In.array<Word>(IdCount);
    const uint32_t Event =
        Ids.empty() ? Index : eventWithId(Ids.front()).value_or(Index);
    if (Event < Events.size() && Events[Event].Name.empty())
      Events[Event].Name = Name;
  }
}

void Header::addFeature(uint64_t Number, Bytes Contents) {
  Fields In(Contents);
  switch (Number) {
  case BuildIdsFeature:
    while (In.rest().size() > sizeof(perf_event_header) &&
           headerOf(In.rest()).size != 0)
      BuildIds.insert(buildIdIn(In.array(headerOf(In.rest()).size)));
    break;
  case HostNameFeature:
    HostName = takeString(In);
    break;
  case ArchitectureFeature:
    Architecture = takeString(In);
    break;
  case CpuNameFeature:
    Host.Cpu = takeString(In);
    break;
  case CpuIdFeature:
    CpuId = takeString(In);
    break;
  case CommandLineFeature:
    CommandLine.clear();
    forEachEntry(In, [&] { CommandLine.emplace_back(takeString(In)); });
    break;
  case EventNamesFeature:
    nameEvents(Contents);
    break;
  case PmusFeature:
    forEachEntry(In, [&] {
      const auto Type = In.take<uint32_t>();
      Pmus[Type] = takeString(In);
    });
    break;
  case CachesFeature:
    readCaches(In, Host);
    break;
  default:
    break;
  }
}

void Header::update(Bytes Whole) {
  constexpr uint32_t SpeTrace = 4;
  constexpr uint64_t NameUpdate = 2;
  Fields In(Whole);
  switch (In.take<perf_event_header>().type) {
  case AttributesRecord: {
    const uint32_t Size = Hi_32(Fields(In).take());
    const Bytes Attributes = In.array(Size ? Size : PERF_ATTR_SIZE_VER0);
    if (!In.overran())
      addEvent(Attributes, In.rest());
    break;
  }
  case FeatureRecord: {
    const uint64_t Number = In.take();
    addFeature(Number, In.rest());
    break;
  }
  case EventUpdateRecord:
    if (In.take() == NameUpdate)
      if (const auto Event = eventWithId(In.take()))
        Events[*Event].Name = In.lastText();
    break;
  case BuildIdRecord:
    BuildIds.insert(buildIdIn(Whole));
    break;
  case AuxInfoRecord:
    HasSpeTrace = In.take<uint32_t>() == SpeTrace;
    break;
  case StatRecord:
    HasCounts = true;
    break;
  default:
    break;
  }
}

std::optional<uint32_t> Header::eventWithId(uint64_t Id) const {
  const auto Found = EventOfId.find(Id);
  return Found == EventOfId.end() ? std::nullopt : std::optional(Found->second);
}

std::optional<uint32_t> Header::eventAmongMany(Bytes Whole) const {
  if (Events.empty())
    return std::nullopt;
  // What perf makes up itself, such as the first mappings, has the id 0.
  const uint64_t Id = idOf(Events.front().Attributes, Whole);
  const auto Event = eventWithId(Id);
  const bool IsSample = headerOf(Whole).type == PERF_RECORD_SAMPLE;
  return Event || (IsSample && Id != 0) ? Event : 0;
}

} // namespace tma::perf
