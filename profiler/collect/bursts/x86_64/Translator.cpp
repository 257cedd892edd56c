// A translated block does what the original does, and logs it:
//
//     borrow two registers that the block does not use
//     leave, unless the original bytes are unchanged and the log has room
//     start a log record
//     for each instruction: log its addresses, then run a copy of it
//     give the registers back, and go to the translation of the next block
//
// The program must not be able to tell. So the added code changes no flag and
// nothing below the stack pointer, and calls push the original return address.
// A signal may stop the thread anywhere. So each original instruction takes
// effect in a single translated one, and every offset has a ResumePoint.
#include "profiler/collect/bursts/x86_64/Translator.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <sys/syscall.h>

using namespace llvm;

namespace tma::x86 {
namespace {

using Form = LoggedOperand::Form;
constexpr int32_t Word = sizeof(uint64_t);

LoggedOperand::Segment segmentOf(const ZydisDecodedOperand &O) {
  if (O.mem.segment == ZYDIS_REGISTER_FS)
    return LoggedOperand::Segment::Fs;
  return O.mem.segment == ZYDIS_REGISTER_GS ? LoggedOperand::Segment::Gs
                                            : LoggedOperand::Segment::None;
}

/// Without its segment, and without a vector index.
Address addressOf(const ZydisDecodedOperand &O) {
  return {gprOf(O.mem.base), static_cast<int32_t>(O.mem.disp.value),
          gprOf(O.mem.index), std::max<uint8_t>(O.mem.scale, 1)};
}

LoggedOperand describe(const Instruction &I, const ZydisDecodedOperand &O) {
  LoggedOperand Logged;
  Logged.Access.Instruction = I.Address;
  Logged.Access.Bytes = O.size / 8;
  Logged.Access.Reads = O.actions & ZYDIS_OPERAND_ACTION_MASK_READ;
  Logged.Access.Writes = O.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
  Logged.Base = segmentOf(O);
  Logged.Has32BitAddress = I.Info.address_width == 32;
  if (O.mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
    const bool IsEvex = I.Info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    Logged.Shape = IsEvex ? Form::RegisterMask : Form::VectorMask;
    Logged.IndexBytes = I.Info.opcode & 1 ? 8 : 4;
    Logged.Lanes = I.Info.avx.vector_length / 8 /
                   std::max<unsigned>(Logged.IndexBytes, Logged.Access.Bytes);
    Logged.Scale = O.mem.scale;
  } else if (I.Info.attributes & ZYDIS_ATTRIB_HAS_REP) {
    Logged.Shape = Form::Repeated;
  } else if (I.Info.attributes &
             (ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) {
    Logged.Shape = Form::Searching;
  }
  return Logged;
}

unsigned slotsOf(const LoggedOperand &O) {
  if (O.Lanes)
    return 1 + LoggedOperand::IndexSlots + LoggedOperand::MaskSlots;
  return O.Shape == Form::Plain ? 1 : 2;
}

RecordFormat formatOf(const SourceBlock &Source) {
  const Instruction &Last = Source.Instructions.back();
  RecordFormat Format = {Source.start(), Last.Address, Source.end(),
                         Last.target().value_or(0), Last.Kind};
  for (const auto &[Position, I] : enumerate(Source.Instructions)) {
    for (const auto &[Number, O] : enumerate(I.dataOperands())) {
      LoggedOperand &Logged = Format.Operands.emplace_back(describe(I, *O));
      Logged.Access.Operand = Number;
      Logged.Position = Position;
      Logged.Slot = Format.Slots;
      Format.Slots += slotsOf(Logged);
    }
  }
  return Format;
}

} // namespace

Translator::Translator(uint8_t *Memory) : Out(Memory, layout::Code) {
  writeLeave();
  Out.land(writeWait());
  Enter = Out.here();
  writeClock(layout::Began);
  writeDispatch();
}

bool Translator::hasRoom(bool ForGuess) const {
  constexpr Offset LongestBlock = 2 * layout::Page;
  return Out.here() + LongestBlock < layout::Size / 4 * (ForGuess ? 3 : 4);
}

void Translator::mark(uint64_t Pc, GprSet Borrowed, uint8_t Completed) {
  Points.push_back({Pc, Out.here(), Borrowed, Completed});
}

const ResumePoint *Translator::resumePointAt(uint64_t At) const {
  if (At < layout::Code || At >= Out.here())
    return nullptr;
  return &*std::prev(partition_point(
      Points, [&](const ResumePoint &P) { return P.From <= At; }));
}

void Translator::writeClock(Offset Sum) {
  constexpr GprSet Borrowed = setOf(Rax, Rdx);
  mark(ResumePoint::InNext);
  Out.spill(Borrowed);
  mark(ResumePoint::InNext, Borrowed);
  Out.readTimeStamp();
  Out.load32(Rdx, shared(Sum));
  Out.lea(Rax, {Rax, 0, Rdx});
  Out.storeLow(shared(Sum), Rax);
  Out.unspill(Borrowed);
}

// Ends the burst at State::Next. The system call only calls for the tracer,
// which skips it. Unlike a trap, it does no harm if the tracer has been killed.
void Translator::writeLeave() {
  constexpr GprSet Clobbered = setOf(Rax, Rcx, R11);
  Leave = Out.here();
  mark(ResumePoint::InNext);
  Out.spill(Clobbered);
  mark(ResumePoint::InNext, Clobbered);
  Out.set(Rax, SYS_getpid);
  Out.syscall();
  Out.unspill(Clobbered);
  Out.store32(shared(layout::InUse), 0);
  Out.jumpThrough(shared(layout::Next));
}

// Asks for State::Next to be translated, and spins while the tracer does that
// on another CPU: a few microseconds, where a stop would take tens. If no
// answer comes, it leaves. Otherwise it takes the jump that is returned.
Assembler::Forward Translator::writeWait() {
  constexpr GprSet Borrowed = setOf(Rcx, Rdx, Rsp);
  constexpr uint64_t MostSpins = 4096;
  Wait = Out.here();
  writeClock(layout::Ceased);
  mark(ResumePoint::InNext);
  Out.spill(Borrowed);
  mark(ResumePoint::InNext, Borrowed);
  Out.store32(shared(layout::Wanted), 1);
  Out.set(Rdx, MostSpins);

  const Offset Spin = Out.here();
  Out.load32(Rcx, shared(layout::Serving));
  const Assembler::Forward Refused = Out.jumpForwardIfRcxIsZero();
  Out.load32(Rcx, shared(layout::Wanted));
  const Assembler::Forward Served = Out.jumpForwardIfRcxIsZero();
  Out.pause();
  Out.lea(Rdx, {Rdx, -1});
  Out.lea(Rcx, {Rdx});
  const Assembler::Forward Tired = Out.jumpForwardIfRcxIsZero();
  Out.jump(Spin);

  Out.land(Refused);
  Out.land(Tired);
  Out.unspill(Borrowed);
  Out.jump(Leave);

  // Intel and AMD demand this before running code that another CPU wrote.
  Out.land(Served);
  Out.lea(Rsp, shared(layout::FrameEnd));
  Out.serializeWithRcx(shared(layout::spill(Rsp)));
  Out.unspill(Borrowed);
  return Out.jumpForward();
}

// Goes to the translation of State::Next, by way of its chain of landing pads.
void Translator::writeDispatch() {
  constexpr GprSet Borrowed = setOf(Rax, Rcx, Rdx);
  Dispatch = Out.here();
  mark(ResumePoint::InNext);
  Out.spill(Borrowed);
  mark(ResumePoint::InNext, Borrowed);
  Out.load16(Rcx, shared(layout::Next));
  Out.lea(Rax, shared(layout::Table));
  Out.load32(Rcx, {Rax, 0, Rcx, sizeof(Offset)});
  Out.load(Rax, shared(layout::Next));

  const Offset TryPad = Out.here();
  const Assembler::Forward Missing = Out.jumpForwardIfRcxIsZero();
  Out.lea(Rdx, shared(0));
  Out.lea(Rdx, {Rdx, 0, Rcx});
  Out.load(Rcx, {Rdx, offsetof(LandingPad, MinusAddress)});
  Out.lea(Rcx, {Rcx, 0, Rax});
  const Assembler::Forward Found = Out.jumpForwardIfRcxIsZero();
  Out.load32(Rcx, {Rdx, offsetof(LandingPad, NextInChain)});
  Out.jump(TryPad);

  Out.land(Missing);
  Out.unspill(Borrowed);
  Out.jump(Wait);

  Out.land(Found);
  Out.lea(Rdx, {Rdx, sizeof(LandingPad)});
  Out.store(shared(layout::NextTranslated), Rdx);
  Out.unspill(Borrowed);
  Out.jumpThrough(shared(layout::NextTranslated));
}

// Ends the burst before a block whose address is in State::Next. Blocks that
// borrow the same registers share this.
Offset Translator::declineFor(const SourceBlock &Source) {
  Offset &Decline = Declines[Source.Scratch][Source.Record];
  if (Decline)
    return Decline;
  const GprSet Borrowed = setOf(Source.Scratch, Source.Record, Rcx);
  Decline = Out.here();
  mark(ResumePoint::InNext, Borrowed);
  Out.store32(shared(layout::Declined), 1);
  Out.unspill(Borrowed);
  writeClock(layout::Ceased);
  mark(ResumePoint::InNext);
  Out.jump(Leave);
  return Decline;
}

Translation Translator::translate(const SourceBlock &Source, uint32_t Number,
                                  Offset NextInChain, Lookup EntryOf) {
  const Offset Decline = declineFor(Source);
  Out.value(LandingPad{-Source.start(), NextInChain});
  Translation Result = {Out.here(), formatOf(Source)};
  const GprSet Borrowed = setOf(Source.Scratch, Source.Record);
  writeEntry(Source, Number, Result.Format.Slots, Decline);

  auto Logged = Result.Format.Operands.begin();
  for (const auto &[Position, I] : enumerate(Source.Instructions)) {
    mark(I.Address, Borrowed, Position);
    for (const ZydisDecodedOperand *O : I.dataOperands())
      writeLogging(Source, I, *O, *Logged++);
    if (I.Kind == Flow::Straight)
      writeCopy(I, Source.Scratch);
  }
  writeEnding(Source, [&](uint64_t Target) {
    mark(Target);
    if (const auto Entry = EntryOf ? EntryOf(Target) : std::nullopt)
      Out.jump(*Entry);
    else
      Result.Exits.push_back(writeExit(Target));
  });
  return Result;
}

// Leaves Record pointing at the block's new log record, or declines.
void Translator::writeEntry(const SourceBlock &Source, uint32_t Number,
                            unsigned Slots, Offset Decline) {
  const GprSet Borrowed = setOf(Source.Scratch, Source.Record, Rcx);
  mark(Source.start());
  Out.spill(Borrowed);
  mark(Source.start(), Borrowed);

  writeChecksum(Source);
  const Assembler::Forward Unchanged = Out.jumpForwardIfRcxIsZero();
  const Offset Refuse = Out.here();
  Out.store(shared(layout::Next), Source.Record);
  Out.jump(Decline);
  Out.land(Unchanged);
  Out.load8(Rcx, shared(layout::Cursor + Word - 1)); // Its sign.
  Out.jumpIfRcxIsZero(Refuse);

  Out.load(Rcx, shared(layout::Cursor));
  Out.lea(Source.Record, shared(layout::LogLimit));
  Out.lea(Source.Record, {Source.Record, 0, Rcx});
  Out.store32({Source.Record}, Number);
  Out.lea(Rcx, {Rcx, static_cast<int32_t>(Slots) * Word});
  Out.store(shared(layout::Cursor), Rcx);
  mark(Source.start(), Borrowed, 0);
  Out.unspill(setOf(Rcx));
}

// Puts the block's address in Record, and makes rcx zero if the block's
// original bytes are as they were. Each step can be inverted, which gives the
// value to start from and means that a change to any one word shows. This one
// check covers dlclose and patched code, whichever thread does it and whenever.
void Translator::writeChecksum(const SourceBlock &Source) {
  uint64_t Seed = 0;
  for (const uint64_t Expected : reverse(Source.Words))
    Seed = byteswap(Seed) - Expected;
  Out.set(Rcx, Seed);
  Out.set(Source.Record, Source.start());
  const auto Skew = static_cast<int32_t>(Source.start() % Word);
  for (int32_t N = 0; N < std::ssize(Source.Words); ++N) {
    if (N)
      Out.swapBytesOfRcx();
    Out.load(Source.Scratch, {Source.Record, N * Word - Skew});
    Out.lea(Rcx, {Rcx, 0, Source.Scratch});
  }
}

// Only computes addresses, so it cannot fault.
void Translator::writeLogging(const SourceBlock &Source, const Instruction &I,
                              const ZydisDecodedOperand &O,
                              const LoggedOperand &Logged) {
  const auto Slot = [&](unsigned N) {
    return Address{Source.Record, static_cast<int32_t>(Logged.Slot + N) * Word};
  };
  if (O.mem.base == ZYDIS_REGISTER_RIP) {
    Out.set(Source.Scratch, *I.ripRelativeAddress());
  } else if (!isInt<32>(O.mem.disp.value)) {
    Out.set(Source.Scratch, O.mem.disp.value);
  } else {
    Out.lea(Source.Scratch, addressOf(O));
    // pop moves the stack pointer before it works out where to store.
    if (I.Info.mnemonic == ZYDIS_MNEMONIC_POP && gprOf(O.mem.base) == Rsp)
      Out.lea(Source.Scratch, {Source.Scratch, Logged.Access.Bytes});
  }
  Out.store(Slot(0), Source.Scratch);

  if (Logged.Lanes) {
    Out.storeVector(Slot(1), O.mem.index);
    Out.storeVector(Slot(1 + LoggedOperand::IndexSlots),
                    Logged.Shape == Form::RegisterMask
                        ? I.Info.avx.mask.reg
                        : I.Operands[2].reg.value);
  } else if (Logged.Shape != Form::Plain) {
    Out.store(Slot(1), Rcx);
  }
}

void Translator::writeCopy(const Instruction &I, Gpr Scratch) {
  SmallVector<uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> Copy(
      I.Bytes, I.Bytes + I.Info.length);
  if (I.ripRelativeAddress()) {
    // [rip + disp32] becomes [Scratch + disp32], which is just as long.
    Out.set(Scratch, I.end());
    Copy[I.Info.raw.modrm.offset] =
        2 << 6 | I.Info.raw.modrm.reg << 3 | Scratch;
  }
  Out.bytes(Copy);
}

void Translator::writeEnding(const SourceBlock &Source, Exiting ExitTo) {
  const Instruction &Last = Source.Instructions.back();
  const GprSet Borrowed = setOf(Source.Scratch, Source.Record);
  if (Last.Kind == Flow::Conditional) {
    Out.unspill(Borrowed);
    writeConditional(Last, ExitTo);
    return;
  }
  writeTransfer(Last, Source.Scratch);
  const std::optional<uint64_t> Target =
      Last.Kind == Flow::Straight ? Last.end() : Last.target();
  mark(Target.value_or(ResumePoint::InNext), Borrowed);
  Out.unspill(Borrowed);
  if (Target)
    ExitTo(*Target);
  else
    Out.jump(Dispatch);
}

// The short form of the same jcc, loop or jrcxz, over the first of two exits.
void Translator::writeConditional(const Instruction &I, Exiting ExitTo) {
  if (I.Info.address_width == 32)
    Out.bytes({0x67});
  const bool IsLong = I.Info.opcode_map == ZYDIS_OPCODE_MAP_0F;
  const Assembler::Forward Taken =
      Out.shortJumpForward(IsLong ? I.Info.opcode - 0x10 : I.Info.opcode);
  ExitTo(I.end());
  Out.land(Taken);
  ExitTo(*I.target());
}

// All that a jump, call or return does, but for going there. The stack pointer
// moves last.
void Translator::writeTransfer(const Instruction &I, Gpr Scratch) {
  if (I.Kind != Flow::Straight && !I.target()) {
    writeIndirectTarget(I, Scratch);
    Out.store(shared(layout::Next), Scratch);
  }
  if (I.Kind == Flow::Call) {
    Out.set(Scratch, I.end());
    Out.push(Scratch);
  } else if (I.Kind == Flow::Return) {
    Out.lea(Rsp, {Rsp, Word + static_cast<int32_t>(I.Info.raw.imm[0].value.u)});
  }
}

void Translator::writeIndirectTarget(const Instruction &I, Gpr Scratch) {
  const ZydisDecodedOperand &O = I.Operands[0];
  if (I.Kind == Flow::Return) {
    Out.load(Scratch, {Rsp});
    return;
  }
  if (O.type == ZYDIS_OPERAND_TYPE_REGISTER) {
    Out.lea(Scratch, {gprOf(O.reg.value)});
    return;
  }
  const std::optional<uint64_t> Pointer = I.ripRelativeAddress();
  if (Pointer)
    Out.set(Scratch, *Pointer);
  if (segmentOf(O) != LoggedOperand::Segment::None)
    Out.value<uint8_t>(O.mem.segment == ZYDIS_REGISTER_FS ? 0x64 : 0x65);
  Out.load(Scratch, Pointer ? Address{Scratch} : addressOf(O));
}

Exit Translator::writeExit(uint64_t Target) {
  const Exit Written = {Out.here(), Target};
  Out.store32(shared(layout::Next), Lo_32(Target));
  Out.store32(shared(layout::Next + sizeof(uint32_t)), Hi_32(Target));
  Out.jump(Wait);
  return Written;
}

} // namespace tma::x86
