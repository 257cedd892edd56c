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
}

std::optional<Offset> CodeCache::entryFor(uint64_t Address) const {
  const auto Found =
      isUserAddress(Address) ? Entries.find(Address) : Entries.end();
  return Found == Entries.end() ? std::nullopt : std::optional(Found->second);
}

void CodeCache::add(const SourceBlock &Source) {
  const uint64_t Start = Source.start();
  Offset &Chain = reinterpret_cast<Offset *>(
      Memory + layout::Table)[static_cast<uint16_t>(Start)];
  Translation Block = Writer.translate(Source, Formats.size(), Chain);
  Chain = Block.Entry - sizeof(LandingPad);
  Formats.push_back(std::move(Block.Format));
  Entries[Start] = Block.Entry;

  for (const Exit &Out : Block.Exits) {
    if (const std::optional<Offset> Entry = entryFor(Out.Target))
      link(Out.At, *Entry);
    else if (isUserAddress(Out.Target))
      UnlinkedExits[Out.Target].push_back(Out.At);
  }
  for (const Offset At : UnlinkedExits.lookup(Start))
    link(At, Block.Entry);
  UnlinkedExits.erase(Start);
}

void CodeCache::startLog(unsigned Length) {
  const Offset Bytes =
      std::clamp(Length, 1U, BurstTracer::MaxLength) * sizeof(uint64_t);
  LogStart = layout::LogLimit - Bytes;
  state().Cursor = -static_cast<int64_t>(Bytes);
}

LogEnding CodeCache::recover(Registers &R, uint64_t Base) const {
  LogEnding Ending = {R.pc(), WholeBlock, R.fs_base, R.gs_base};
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

std::optional<Burst> CodeCache::readLog(const LogEnding &Ending) const {
  // The program can write here too, so nothing read is taken on trust.
  const uint64_t End = layout::LogLimit + static_cast<uint64_t>(state().Cursor);
  if (End < LogStart || End > layout::Code)
    return std::nullopt;
  const ArrayRef Log(reinterpret_cast<const uint64_t *>(Memory + LogStart),
                     (End - LogStart) / sizeof(uint64_t));
  std::optional<Burst> Result = decodeLog(Log, Formats, Ending);
  if (Result)
    Result->Full = isLogFull();
  return Result;
}

} // namespace tma::x86
