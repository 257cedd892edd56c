#include "tests/rules/MadeUpMarks.h"

#include "rules/advice/Locations.h"

using namespace clang;

namespace tma {

std::vector<MarkReader::Function *> &MarkReader::all() {
  static std::vector<Function *> Readers;
  return Readers;
}

llvm::StringRef markAfter(SourceLocation Loc, const SourceManager &SM) {
  const auto [File, Offset] = SM.getDecomposedExpansionLoc(Loc);
  const llvm::StringRef Line =
      SM.getBufferData(File).substr(Offset).split('\n').first;
  return Line.split("// ").second.trim();
}

CodeAddress addInstructionAt(SourceLocation Loc, const SourceManager &SM,
                             Profile &P) {
  const SourcePosition At = positionOf(Loc, SM);
  const auto File = static_cast<uint32_t>(
      std::ranges::find(P.Files, At.File, &SourceFile::Path) - P.Files.begin());
  if (File == P.Files.size())
    P.Files.push_back({At.File, hashSource(SM.getBufferData(
                                    SM.getFileID(SM.getExpansionLoc(Loc))))});
  auto &Instructions = P.Modules.front().Instructions;
  const CodeAddress Code{0, Instructions.size()};
  Instructions[Code.Address].Frames = {{NoIndex, File, At.Line, At.Column}};
  return Code;
}

} // namespace tma
