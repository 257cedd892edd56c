// What a test says about a hot loop's machine code, by words in a comment on
// the loop's first line, or on the file's first line for all of its loops:
//
//   // code: scalar        one number at a time
//   // code: packed 128    vectors of that many bits
//   ... chain, calls       with a floating-point chain; with a call
//   ... gcc -O2            from GCC with those flags, to the end of the line
//   // cpu: 512            on the first line: the widest vectors of the machine
#include "tests/rules/MadeUpMarks.h"

#include "llvm/Support/CommandLine.h"

using namespace clang;
using llvm::StringRef;

namespace tma {
namespace {

llvm::cl::opt<std::string>
    Default("code", llvm::cl::desc("The mark of loops that have none"));

uint32_t numberAfter(StringRef Word, StringRef Mark) {
  uint32_t Number = 0;
  Mark.split(Word).second.ltrim().consumeInteger(10, Number);
  return Number;
}

StringRef lineAt(const Frame &At, unsigned Line, const Profile &P,
                 llvm::ArrayRef<const ASTContext *> Units) {
  for (const ASTContext *AST : Units) {
    const SourceManager &SM = AST->getSourceManager();
    if (const auto File =
            SM.getFileManager().getOptionalFileRef(P.Files[At.File].Path))
      if (const SourceLocation Loc = SM.translateFileLineCol(*File, Line, 1);
          Loc.isValid())
        return markAfter(Loc, SM);
  }
  return "";
}

void addMixes(llvm::ArrayRef<const ASTContext *> Units, MadeUpWalk /*Kind*/,
              Profile &P) {
  Module &Code = P.Modules.front();
  for (MachineLoop &Loop : Code.Loops) {
    Instruction &Latch = Code.Instructions[Loop.Latch];
    if (Latch.Frames.empty())
      continue;
    const Frame At = Latch.Frames.front();
    const StringRef ForAll = lineAt(At, 1, P, Units);
    P.Host.VectorBits = std::max(P.Host.VectorBits,
                                 numberAfter("cpu:", ForAll.contains("cpu:")
                                                         ? ForAll
                                                         : StringRef(Default)));
    StringRef Mark = lineAt(At, At.Line, P, Units);
    Mark = (Mark.contains("code:") ? Mark : ForAll).split("code:").second;
    if (Mark.empty())
      Mark = Default;
    if (Mark.empty())
      continue;
    const uint32_t Bits = numberAfter("packed", Mark);
    Loop.Mix = {.Instructions = 10,
                .Packed = Bits ? 6U : 0U,
                .VectorBits = Bits,
                .Loads = 2,
                .Stores = 1,
                .Calls = Mark.contains("calls"),
                .Branches = 1,
                .FloatChain = Mark.contains("chain")};
    if (Mark.contains("gcc")) {
      Latch.Unit = P.Units.size();
      P.Units.push_back(
          {.Producer = "GNU C 12.2.0" + Mark.split("gcc").second.str()});
    }
  }
}

const MarkReader Reader(addMixes);

} // namespace
} // namespace tma
