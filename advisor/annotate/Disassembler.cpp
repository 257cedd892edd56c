#include "advisor/annotate/Disassembler.h"

#include "advisor/report/Names.h"

#include "llvm/ADT/StringExtras.h"

#include <Zydis/Zydis.h>

using namespace llvm;

namespace tma {
namespace {

/// The landing pad and the jump of a stub in the PLT.
constexpr unsigned StubBytes = 11;

struct Decoded {
  ZydisDecodedInstruction Info;
  ZydisDecodedOperand Operands[ZYDIS_MAX_OPERAND_COUNT];
  uint64_t Address;

  /// The address that the first operand names, if it is a constant one.
  std::optional<uint64_t> named() const {
    ZyanU64 Named = 0;
    if (Info.operand_count_visible == 0 ||
        !ZYAN_SUCCESS(
            ZydisCalcAbsoluteAddress(&Info, Operands, Address, &Named)))
      return std::nullopt;
    return Named;
  }

  std::string text() const {
    ZydisFormatter Format;
    ZydisFormatterInit(&Format, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&Format, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, 0);
    ZydisFormatterSetProperty(&Format, ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS,
                              ZYDIS_SIGNEDNESS_AUTO);
    ZydisFormatterSetProperty(&Format, ZYDIS_FORMATTER_PROP_FORCE_SIZE, 1);
    for (const auto Padding :
         {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
          ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING})
      ZydisFormatterSetProperty(&Format, Padding,
                                ZyanUPointer(ZYDIS_PADDING_DISABLED));
    char Text[256] = "";
    ZydisFormatterFormatInstruction(&Format, &Info, Operands,
                                    Info.operand_count_visible, Text,
                                    sizeof Text, Address, nullptr);
    return Text;
  }
};

/// Zydis says "jnle" where compilers and objdump say "jg".
std::string familiar(StringRef Mnemonic) {
  static const std::map<StringRef, StringRef> Conditions = {
      {"z", "e"},   {"nz", "ne"}, {"nb", "ae"},
      {"nbe", "a"}, {"nl", "ge"}, {"nle", "g"}};
  for (const StringRef Stem : {"j", "set", "cmov"})
    if (StringRef Rest = Mnemonic;
        Rest.consume_front(Stem) && Conditions.contains(Rest))
      return (Stem + Conditions.at(Rest)).str();
  return Mnemonic.str();
}

std::optional<Decoded> decode(const ElfImage &Image, uint64_t Start,
                              uint64_t End) {
  const ArrayRef<uint8_t> Code =
      Start < End ? Image.code({Start, End}) : ArrayRef<uint8_t>();
  ZydisDecoder Decoder;
  ZydisDecoderInit(&Decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  Decoded D{.Address = Start};
  if (Code.empty() ||
      !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&Decoder, Code.data(), Code.size(),
                                           &D.Info, D.Operands)))
    return std::nullopt;
  return D;
}

} // namespace

Disassembler::Disassembler(RecordedBinary Opened, StringRef Directory)
    : Binary(std::move(Opened)), Symbols(Binary.debugImage()),
      Lines(Binary.image(), Directory, Tables) {
  const object::ObjectFile &Object = Binary.image().object();
  for (const object::SectionRef Section : Object.dynamic_relocation_sections())
    for (const object::RelocationRef Slot : Section.relocations())
      if (const auto Symbol = Slot.getSymbol(); Symbol != Object.symbol_end())
        Slots[Slot.getOffset()] =
            expectedToOptional(Symbol->getName()).value_or("");
}

const FlowGraph *Disassembler::graphAt(uint64_t Address) {
  const std::optional<AddressRange> Range = Lines.functionAt(Address);
  const ArrayRef<uint8_t> Code =
      Range ? Binary.image().code(*Range) : ArrayRef<uint8_t>();
  if (Code.empty())
    return nullptr;
  return &Graphs.try_emplace(Range->start(), Range->start(), Code)
              .first->second;
}

StringRef Disassembler::symbolAt(uint64_t Address) const {
  if (const SymbolTable::Symbol *S = Symbols.functionAt(Address))
    return S->Name;
  auto Stub = decode(Binary.image(), Address, Address + StubBytes);
  if (Stub && Stub->Info.mnemonic == ZYDIS_MNEMONIC_ENDBR64)
    Stub = decode(Binary.image(), Address + Stub->Info.length,
                  Address + StubBytes);
  if (Stub && Stub->Info.mnemonic == ZYDIS_MNEMONIC_JMP)
    Address = Stub->named().value_or(Address);
  const auto Slot = Slots.find(Address);
  return Slot == Slots.end() ? "" : Slot->second;
}

std::string Disassembler::textOf(const FlowGraph &Graph, uint32_t Step) const {
  const std::optional<Decoded> D =
      decode(Binary.image(), Graph.addressOf(Step), Graph.addressOf(Step + 1));
  if (!D)
    return "(not an instruction)";
  if (D->Info.mnemonic == ZYDIS_MNEMONIC_NOP)
    return "nop";
  const std::string Raw = D->text();
  const auto [Mnemonic, Operands] = StringRef(Raw).split(' ');
  std::string Text = familiar(Mnemonic);
  if (!Operands.empty())
    Text = formatv("{0,-7} {1}", Text, Operands);
  if (const std::optional<uint64_t> Target = D->named();
      Target && D->Info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE &&
      (!Graph.contains(*Target) || D->Info.mnemonic == ZYDIS_MNEMONIC_CALL))
    if (const StringRef Symbol = symbolAt(*Target); !Symbol.empty())
      Text += " <" + shortName(withoutCloneSuffix(Symbol)) + ">";
  return Text;
}

std::optional<std::pair<std::string, unsigned>>
Disassembler::lineIn(StringRef Symbol, uint64_t Address) {
  Instruction Code;
  Lines.describe(Address, Code);
  for (const Frame &F : Code.Frames)
    if (Symbol == (F.Function == NoIndex
                       ? ""
                       : withoutCloneSuffix(Described.Functions[F.Function])))
      return {{F.File == NoIndex ? "" : Described.Files[F.File].Path, F.Line}};
  return std::nullopt;
}

} // namespace tma
