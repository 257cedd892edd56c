#include "profiler/collect/bursts/x86_64/CodeCache.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tma::x86 {
namespace {

using Field = unsigned long long Registers::*;
constexpr std::array<Field, NoGpr> Fields = {
    &Registers::rax, &Registers::rcx, &Registers::rdx, &Registers::rbx,
    &Registers::rsp, &Registers::rbp, &Registers::rsi, &Registers::rdi,
    &Registers::r8,  &Registers::r9,  &Registers::r10, &Registers::r11,
    &Registers::r12, &Registers::r13, &Registers::r14, &Registers::r15};

/// Garbage can branch anywhere, even to the two keys that DenseMap reserves.
bool isUserAddress(uint64_t Address) {
  return static_cast<int64_t>(Address) >= 0;
}

} // namespace

CodeCache::CodeCache(uint8_t *Memory) : Memory(Memory), Writer(Memory) {
  std::fill(Memory + layout::Table, Memory + layout::Log, 0);
  // Only addresses are reserved. To grow would take long while a thread waits.
  constexpr size_t UsualBlockBytes = 192;
  Formats.reserve(layout::Size / UsualBlockBytes);
}

const CodeCache::Block *CodeCache::blockAt(uint64_t Address) const {
  const auto Found =
      isUserAddress(Address) ? Blocks.find(Address) : Blocks.end();
  return Found == Blocks.end() ? nullptr : &Found->second;
}

std::optional<Offset> CodeCache::entryFor(uint64_t Address) const {
  const Block *Found = blockAt(Address);
  return Found ? std::optional(Found->Entry) : std::nullopt;
}

std::optional<unsigned> CodeCache::doubtOf(uint64_t Address) const {
  const Block *Found = blockAt(Address);
  return Found ? std::optional<unsigned>(Found->Doubt) : std::nullopt;
}

const RecordFormat *CodeCache::lowerDoubt(uint64_t Address, unsigned Doubt) {
  if (doubtOf(Address).value_or(0) <= Doubt)
    return nullptr;
  Block &Known = Blocks[Address];
  Known.Doubt = Doubt;
  return &Formats[Known.Number];
}

const RecordFormat &CodeCache::add(const SourceBlock &Source, unsigned Doubt) {
  const uint64_t Start = Source.start();
  const uint32_t Number = Formats.size();
  Offset &Chain = reinterpret_cast<Offset *>(
      Memory + layout::Table)[static_cast<uint16_t>(Start)];
  Translation New = Writer.translate(
      Source, Number, Chain, [&](uint64_t Target) { return entryFor(Target); });
  Chain = New.Entry - sizeof(LandingPad);
  Blocks[Start] = {New.Entry, Number, Doubt};
  HasRun.push_back(false);

  for (const Exit &Out : New.Exits)
    if (isUserAddress(Out.Target))
      UnlinkedExits[Out.Target].push_back(Out.At);
  if (const auto Waiting = UnlinkedExits.find(Start);
      Waiting != UnlinkedExits.end()) {
    for (const Offset At : Waiting->second)
      link(At, New.Entry);
    UnlinkedExits.erase(Waiting);
  }
  return Formats.emplace_back(std::move(New.Format));
}

void CodeCache::startLog(unsigned Length) {
  const Offset Bytes =
      std::clamp(Length, 1U, BurstTracer::MaxLength) * sizeof(uint64_t);
  LogStart = layout::LogLimit - Bytes;
  state().Cursor = LastCursor = -static_cast<int64_t>(Bytes);
  state().Declined = state().Began = state().Ceased = 0;
  // A waiting thread should not wait for page faults too.
  for (Offset At = Writer.end();
       At < std::min(Writer.end() + 4 * layout::Page, layout::Size);
       At += layout::Page)
    Memory[At] = 0;
}

bool CodeCache::hasLogGrown() {
  const int64_t Cursor = __atomic_load_n(&state().Cursor, __ATOMIC_RELAXED);
  return std::exchange(LastCursor, Cursor) < Cursor;
}

Offset CodeCache::admit(uint64_t Address, bool Serves) {
  state().Next = Address;
  state().Wanted = 0;
  state().Serving = Serves;
  return Writer.entrance();
}

std::chrono::nanoseconds CodeCache::timeInBlocks() const {
  if (WasInterrupted)
    return {};
  const double TicksSoFar = double(__builtin_ia32_rdtsc() - MadeTicks);
  return duration_cast<std::chrono::nanoseconds>(
      (std::chrono::steady_clock::now() - Made) *
      ((state().Ceased - state().Began) / TicksSoFar));
}

std::optional<uint64_t> CodeCache::request() const {
  if (!state().Wanted || !state().Serving)
    return std::nullopt;
  return state().Next;
}

void CodeCache::answer(bool IsTranslated) {
  (IsTranslated ? state().Wanted : state().Serving) = 0;
}

LogEnding CodeCache::recover(Registers &R, uint64_t Base) {
  LogEnding Ending = {R.pc(), WholeBlock, R.fs_base, R.gs_base};
  WasInterrupted = !R.inSystemCall();
  const ResumePoint *Point = Writer.resumePointAt(R.pc() - Base);
  if (!Point)
    return Ending;
  for (const auto [Number, Field] : enumerate(Fields))
    if (Point->Borrowed & setOf(Number))
      R.*Field = state().Spills[Number];
  Ending.Pc = Point->Pc == ResumePoint::InNext ? state().Next : Point->Pc;
  Ending.Completed = Point->Completed;
  R.jumpTo(Ending.Pc);
  return Ending;
}

std::optional<Burst>
CodeCache::readLog(const LogEnding &Ending, Burst::Detail Kept,
                   function_ref<void(uint64_t)> Discovered) {
  // The program can write here too, so nothing read is taken on trust.
  const uint64_t End = layout::LogLimit + static_cast<uint64_t>(state().Cursor);
  if (End < LogStart || End > layout::Code)
    return std::nullopt;
  const ArrayRef Log(reinterpret_cast<const uint64_t *>(Memory + LogStart),
                     (End - LogStart) / sizeof(uint64_t));
  std::optional<Burst> Result =
      decodeLog(Log, Formats, Ending, Kept, [&](uint32_t Number) {
        if (!HasRun[Number])
          Discovered(Formats[Number].Start);
        HasRun[Number] = true;
      });
  if (!Result)
    return Result;
  Result->Full = isLogFull();
  Result->Running = timeInBlocks();
  return Result;
}

} // namespace tma::x86
