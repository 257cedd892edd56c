#include "profiler/collect/perf_data/file/PerfFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma::perf {

Expected<PerfFile> PerfFile::open(std::unique_ptr<Input> In, StringRef Folder) {
  auto About = Header::read(*In);
  if (!About)
    return About.takeError();
  PerfFile File(std::move(*About));
  File.Streams.emplace_back(std::move(In), File.About.DataEnd);
  while (!Folder.empty()) {
    const std::string Path =
        formatv("{0}/data.{1}", Folder, File.Streams.size() - 1);
    if (!sys::fs::exists(Path))
      break;
    auto Part = Input::open(Path);
    if (!Part)
      return Part.takeError();
    File.Streams.emplace_back(std::move(*Part), std::nullopt);
  }
  return File;
}

uint64_t PerfFile::route(Bytes Whole, TimeOrder &Order,
                         TimeOrder::Consumer Deliver) {
  const uint32_t Type = headerOf(Whole).type;
  if (Type >= AttributesRecord) {
    if (Type == FinishedRoundRecord && Streams.size() == 1)
      Order.endRound();
    else if (Type == AuxDataRecord && About.HasSpeTrace)
      Order.add(Order.latest(), 0, Whole); // After the mappings that it needs.
    else
      About.update(Whole);
    if (Type == BuildIdRecord)
      Deliver(0, Whole);
    return 0;
  }
  const std::optional<uint32_t> Event = About.eventOf(Whole);
  if (!Event) {
    ++Strays;
    return 0;
  }
  // Samples cannot be put in order unless the mappings have times as well.
  const perf_event_attr &Attributes = About.Events[*Event].Attributes;
  const uint64_t Time =
      Attributes.sample_id_all ? timeOf(Attributes, Whole) : 0;
  if (Time == 0 || Time == UINT64_MAX) {
    Deliver(*Event, Whole);
    return 0;
  }
  Order.add(Time, *Event, Whole);
  return Time;
}

void PerfFile::read(TimeOrder::Consumer Deliver) {
  TimeOrder Order(Deliver);
  // Reading on in the stream that is furthest behind keeps them in step.
  std::vector<std::pair<uint64_t, RecordStream *>> Open;
  Open.reserve(Streams.size());
  for (RecordStream &Stream : Streams)
    Open.emplace_back(0, &Stream);
  while (!Open.empty()) {
    const auto Behind = min_element(Open);
    if (const Bytes Whole = Behind->second->next(); Whole.empty())
      Open.erase(Behind);
    else
      Behind->first = route(Whole, Order, Deliver);
  }
  Order.finish();
}

std::string PerfFile::damage() const {
  if (!About.IsPipe && !About.DataEnd)
    return "perf was stopped before it had finished writing";
  for (const RecordStream &Stream : Streams)
    if (!Stream.damage().empty())
      return Stream.damage();
  return "";
}

} // namespace tma::perf
