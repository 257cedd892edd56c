#include "advisor/edit/Edits.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <map>

using namespace llvm;

namespace tma {
namespace {

uint64_t endOf(const Edit &E) { return uint64_t{E.Offset} + E.Length; }

bool collide(const Edit &A, const Edit &B) {
  return A.File == B.File &&
         (A.Offset == B.Offset || (A.Offset < endOf(B) && B.Offset < endOf(A)));
}

} // namespace

Expected<std::string> applyEdits(StringRef Text, ArrayRef<Edit> Edits) {
  auto InOrder = to_vector(make_pointer_range(Edits));
  sort(InOrder, [](const Edit *A, const Edit *B) {
    return std::tie(A->Offset, A->Length, A) <
           std::tie(B->Offset, B->Length, B);
  });

  std::string Result;
  size_t Copied = 0;
  for (const Edit *E : InOrder) {
    if (endOf(*E) > Text.size())
      return createStringError("an edit reaches past the end of " + E->File);
    if (E->Offset < Copied)
      return createStringError("two edits of " + E->File + " overlap");
    Result += Text.slice(Copied, E->Offset);
    Result += E->Text;
    Copied = endOf(*E);
  }
  Result += Text.substr(Copied);
  return Result;
}

bool overlap(ArrayRef<Edit> A, ArrayRef<Edit> B) {
  return any_of(A, [&](const Edit &One) {
    return any_of(B, [&](const Edit &Other) { return collide(One, Other); });
  });
}

Expected<std::string> readText(StringRef Path) {
  const auto Buffer = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false,
                                            /*IsVolatile=*/true);
  if (!Buffer)
    return createFileError(Path, Buffer.getError());
  return (*Buffer)->getBuffer().str();
}

Expected<std::vector<FileChange>>
changesOf(ArrayRef<Edit> Edits,
          function_ref<Expected<std::string>(StringRef)> Read) {
  std::map<std::string, std::vector<Edit>> ByFile;
  for (const Edit &E : Edits)
    ByFile[E.File].push_back(E);

  std::vector<FileChange> Changes;
  for (const auto &[Path, InFile] : ByFile) {
    FileChange &Change = Changes.emplace_back(FileChange{.Path = Path});
    if (Error Failure = Read(Path).moveInto(Change.Before))
      return Failure;
    if (Error Failure =
            applyEdits(Change.Before, InFile).moveInto(Change.After))
      return Failure;
  }
  return Changes;
}

} // namespace tma
