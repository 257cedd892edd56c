// A file is often compiled twice, say for a program and for its tests, and the
// debug info does not say which object was linked. The code does: but for the
// places that the linker fills in, it is the same as in the right object.
#include "advisor/project/discover/ChooseCommand.h"

#include "advisor/project/Files.h"
#include "advisor/project/discover/Elf.h"

#include "llvm/ADT/Sequence.h"

namespace object = llvm::object;

namespace tma {
namespace {

/// For each section, the offsets of its relocations.
std::map<uint64_t, std::set<uint64_t>> relocationsIn(const ElfImage &File) {
  std::map<uint64_t, std::set<uint64_t>> Offsets;
  for (const object::SectionRef &Table : File.object().sections()) {
    const auto Target = llvm::expectedToOptional(Table.getRelocatedSection());
    if (Target && *Target != File.object().section_end() &&
        !(*Target)->isDebugSection())
      for (const object::RelocationRef &Relocation : Table.relocations())
        Offsets[(*Target)->getIndex()].insert(Relocation.getOffset());
  }
  return Offsets;
}

bool isLinkedAs(const Definition &Compiled, const Definition &Linked,
                const std::set<uint64_t> &Relocations) {
  // A linker may also rewrite the opcode ahead of a relocation.
  constexpr uint64_t Before = 3, After = 7;
  if (Compiled.Size != Linked.Size)
    return false;
  for (const auto [At, Mine, Theirs] :
       llvm::zip(llvm::seq(Compiled.Offset, Compiled.Offset + Compiled.Size),
                 Compiled.Bytes, Linked.Bytes)) {
    if (Mine == Theirs)
      continue;
    const auto Near = Relocations.lower_bound(At - std::min(At, After));
    if (Near == Relocations.end() || *Near > At + Before)
      return false;
  }
  return true;
}

/// How many definitions of an object file are not those of the binary; none if
/// it has none to compare, as with link-time optimisation.
std::optional<size_t> countDifferences(const std::string &ObjectPath,
                                       const Definitions &Binary) {
  const std::unique_ptr<ElfImage> Object = ElfImage::open(ObjectPath);
  if (!Object)
    return std::nullopt;
  auto Relocations = relocationsIn(*Object);
  std::optional<size_t> Differences;
  for (const auto &[Name, Compiled] : definitionsIn(*Object)) {
    const auto [First, Last] = Binary.equal_range(Name);
    if (First != Last)
      Differences = Differences.value_or(0) +
                    std::none_of(First, Last, [&](const auto &Linked) {
                      return isLinkedAs(Compiled, Linked.second,
                                        Relocations[Compiled.Section]);
                    });
  }
  return Differences;
}

/// CMake and Meson keep a target's objects in a folder named after it.
bool isNamedAfter(const CompileCommand &Command, llvm::StringRef Binary) {
  const std::string Output = "/" + Command.Output;
  const llvm::StringRef File = llvm::sys::path::filename(Binary);
  llvm::StringRef Library = File.split(".so").first;
  Library.consume_front("lib");
  return llvm::any_of(std::array{File, Library}, [&](llvm::StringRef Target) {
    return llvm::StringRef(Output).contains(("/" + Target + ".dir/").str()) ||
           llvm::StringRef(Output).contains(("/" + Target + ".p/").str());
  });
}

} // namespace

std::optional<CompileCommand> chooseCommand(const BuildTree &Tree,
                                            const UnitInfo &Unit,
                                            const BinaryInfo &Binary) {
  const auto [First, Last] = Tree.Commands.equal_range(Unit.Main.Path);
  if (First == Last)
    return std::nullopt;
  if (std::next(First) == Last)
    return First->second;

  const std::unique_ptr<ElfImage> Image = ElfImage::open(Binary.Path);
  const Definitions Linked = Image ? definitionsIn(*Image) : Definitions();
  std::multimap<std::tuple<bool, size_t, bool>, const CompileCommand *> Ranked;
  for (const auto &[File, Command] : llvm::make_range(First, Last))
    Ranked.emplace(
        std::tuple(Command.Directory != Unit.Directory,
                   countDifferences(joinPath(Command.Directory, Command.Output),
                                    Linked)
                       .value_or(SIZE_MAX),
                   !isNamedAfter(Command, Unit.Binary)),
        &Command);

  const auto &[Rank, Best] = *Ranked.begin();
  CompileCommand Chosen = *Best;
  const bool SameCode = std::get<size_t>(Rank) == 0;
  Chosen.Known =
      SameCode || std::all_of(Ranked.begin(), Ranked.upper_bound(Rank),
                              [&](const auto &Tie) {
                                return Tie.second->Flags == Chosen.Flags;
                              });
  if (llvm::count_if(Binary.Units, [&](const UnitInfo &Other) {
        return Other.Main.Path == Unit.Main.Path;
      }) > 1)
    Chosen.Doubt = llvm::formatv("{0} is in the program more than once, with "
                                 "different flags, and an edit "
                                 "would change every copy; make it by hand",
                                 llvm::sys::path::filename(Unit.Main.Path))
                       .str();
  return Chosen;
}

} // namespace tma
