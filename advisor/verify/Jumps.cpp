#include "advisor/verify/Jumps.h"

#include "advisor/edit/Diff.h"
#include "profiler/binary/FlowGraph.h"
#include "profiler/binary/Symbolizer.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <set>

using namespace llvm;

namespace tma {
namespace {

/// By the file's base name, which is what every kind of debug info agrees on.
using Line = std::pair<std::string, unsigned>;

Line lineAt(StringRef Path, unsigned Number) {
  return {sys::path::filename(Path).str(), Number};
}

std::map<Line, StringRef> straightLinesOf(ArrayRef<FileChange> Changes) {
  const Regex SpellsJump(
      R"((^|[^_[:alnum:]])(if|for|while|switch) *\(|\?|&&|\|\|)");
  std::map<Line, StringRef> Lines;
  for (const FileChange &Change : Changes)
    for (const Hunk &H :
         diffLines(Change.Before, Change.After, /*Context=*/0)) {
      unsigned Number = H.SkippedAfter;
      for (const DiffLine &Each : H.Lines) {
        Number += Each.Mark == '+';
        if (Each.Mark == '+' && !SpellsJump.match(Each.Text))
          Lines[lineAt(Change.Path, Number)] = Each.Text.trim();
      }
    }
  return Lines;
}

std::set<uint64_t> addressesOf(const std::map<Line, StringRef> &Lines,
                               const ElfImage &Image) {
  const auto Ignore = [](Error Failure) { consumeError(std::move(Failure)); };
  const auto Dwarf = DWARFContext::create(
      Image.object(), DWARFContext::ProcessDebugRelocations::Process, nullptr,
      "", Ignore, Ignore);
  std::set<unsigned> Numbers;
  for (const auto &[Where, Text] : Lines)
    Numbers.insert(Where.second);
  std::set<uint64_t> Found;
  for (const auto &U : Dwarf->compile_units()) {
    const auto *Table = Dwarf->getLineTableForUnit(U.get());
    for (const auto &Row :
         Table ? ArrayRef(Table->Rows) : ArrayRef<DWARFDebugLine::Row>())
      if (std::string File;
          Numbers.contains(Row.Line) &&
          Table->getFileNameByIndex(
              Row.File, "", DILineInfoSpecifier::FileLineInfoKind::RawValue,
              File) &&
          Lines.contains(lineAt(File, Row.Line)))
        Found.insert(Row.Address.Address);
    Dwarf->clearLineTableForUnit(U.get());
  }
  return Found;
}

/// A loop's own jump may well carry the line of the code before it.
bool decides(const FlowGraph &Graph, uint32_t Step) {
  using enum FlowGraph::Flow;
  return is_contained({Branch, Indirect}, Graph.steps()[Step].Leaves) &&
         none_of(Graph.loops(), [&](auto &Loop) { return Loop.Latch == Step; });
}

} // namespace

std::string describeJumps(const Variant &Build, ArrayRef<FileChange> Changes) {
  const std::map<Line, StringRef> Lines = straightLinesOf(Changes);
  bool HasLooked = false;
  for (const std::string &Binary : Build.Binaries) {
    const auto Image = ElfImage::open(Build.Files.storageOf(Binary));
    if (!Image)
      continue;
    Profile Names;
    SourceTables Tables(Names);
    Symbolizer Symbols(*Image, sys::path::parent_path(Binary), Tables);
    std::set<uint64_t> Seen;
    for (const uint64_t Address : addressesOf(Lines, *Image)) {
      const std::optional<AddressRange> Function = Symbols.functionAt(Address);
      if (!Function || Image->code(*Function).empty() ||
          !Seen.insert(Function->start()).second)
        continue;
      HasLooked = true;
      const FlowGraph Graph(Function->start(), Image->code(*Function));
      for (uint32_t Step = 0; Step < Graph.steps().size(); ++Step) {
        if (!decides(Graph, Step))
          continue;
        Instruction Jump;
        Symbols.describe(Graph.addressOf(Step), Jump);
        const Frame &At = Jump.Frames.front();
        const auto Found =
            At.File == NoIndex
                ? Lines.end()
                : Lines.find(lineAt(Names.Files[At.File].Path, At.Line));
        if (Found != Lines.end())
          return formatv("the compiler still makes a jump of '{0}'",
                         Found->second);
      }
    }
  }
  return HasLooked ? "the branch is gone from the machine code" : "";
}

} // namespace tma
