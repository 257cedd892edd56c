// No system call changes several files at once. So a journal with every file's
// old and new text goes to disk first, the files are replaced one by one, and
// the journal is removed last. Whoever finds a journal knows that a change was
// cut short: if it had reached every file it stands, and otherwise it is
// undone. A file with any other text is the user's later work, and is left
// alone.
#include "advisor/apply/Apply.h"

#include "advisor/apply/Rewrite.h"
#include "advisor/edit/Diff.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Chrono.h"
#include "llvm/Support/FormatVariadic.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;
namespace fs = std::filesystem;

namespace tma {
namespace {

struct Journal {
  std::string UndoPatch;
  std::vector<FileChange> Changes;
};

fs::path journalIn(const fs::path &Directory) { return Directory / "journal"; }

/// Each field is its size, a line end, and its bytes. Paths are relative, so
/// that the journal of a copied tree is about the copy.
std::string serialize(const Journal &J, const fs::path &Directory) {
  std::string Text;
  const auto Add = [&](const std::string &Field) {
    Text += std::to_string(Field.size()) + "\n" + Field;
  };
  Add(fs::path(J.UndoPatch).filename());
  for (const FileChange &Change : J.Changes) {
    Add(fs::path(Change.Path).lexically_relative(Directory));
    Add(Change.Before);
    Add(Change.After);
  }
  return Text;
}

std::optional<Journal> parse(StringRef Text, const fs::path &Directory) {
  std::vector<std::string> Fields;
  while (!Text.empty()) {
    size_t Size = 0;
    if (Text.consumeInteger(10, Size) || !Text.consume_front("\n") ||
        Size > Text.size())
      return std::nullopt;
    Fields.emplace_back(Text.take_front(Size));
    Text = Text.drop_front(Size);
  }
  if (Fields.size() % 3 != 1)
    return std::nullopt;
  Journal J{Directory / fs::path(Fields.front()).filename()};
  for (size_t I = 1; I < Fields.size(); I += 3)
    J.Changes.push_back({(Directory / Fields[I]).lexically_normal(),
                         Fields[I + 1], Fields[I + 2]});
  return J;
}

enum class Progress { Untouched, Partly, Written, ChangedByOthers };

std::string textOf(const FileChange &Change) {
  return expectedToOptional(readText(Change.Path)).value_or("");
}

Progress progressOf(const FileChange &Change, StringRef Text) {
  if (Text == Change.Before)
    return Progress::Untouched;
  if (Text == Change.After)
    return Progress::Written;
  return isPartlyWritten(Text, Change) ? Progress::Partly
                                       : Progress::ChangedByOthers;
}

Error undo(const Journal &J) {
  for (const FileChange &Change : J.Changes) {
    const std::string Text = textOf(Change);
    if (is_contained({Progress::Partly, Progress::Written},
                     progressOf(Change, Text)))
      if (Error Failure = replaceText(Change.Path, Text, Change.Before))
        return Failure;
  }
  unlink(J.UndoPatch.c_str());
  return Error::success();
}

Expected<std::string> settle(const Journal &J) {
  std::string LeftAlone;
  bool Complete = true;
  for (const FileChange &Change : J.Changes) {
    removeDraftOf(Change.Path);
    const Progress Made = progressOf(Change, textOf(Change));
    if (Made == Progress::ChangedByOthers)
      LeftAlone += " " + Change.Path +
                   " has changed since and was left alone, so check it.";
    else
      Complete &= Made == Progress::Written;
  }
  if (Complete)
    return "An interrupted --fix had written its edits; " + J.UndoPatch +
           " undoes them." + LeftAlone;
  if (Error Failure = undo(J))
    return Failure;
  return "An interrupted --fix has been undone." + LeftAlone;
}

Expected<std::string> recover(const fs::path &Directory) {
  const fs::path Path = journalIn(Directory);
  struct stat Status{};
  // Somebody else's journal could make us write anything anywhere.
  if (lstat(Path.c_str(), &Status) || Status.st_uid != geteuid())
    return "";
  Expected<std::string> Text = readText(Path.native());
  if (!Text)
    return Text.takeError();
  const std::optional<Journal> J = parse(*Text, Directory);
  if (!J)
    return createStringError(Path.native() +
                             " is damaged; check your sources "
                             "for a partial edit, and remove it");
  Expected<std::string> Done = settle(*J);
  if (Done)
    unlink(Path.c_str());
  return Done;
}

/// Runs \p Action with the directory's real path, while no other process does.
Expected<std::string>
withLock(StringRef StateDirectory,
         function_ref<Expected<std::string>(const fs::path &)> Action) {
  std::error_code Failed;
  const fs::path Directory = fs::weakly_canonical(StateDirectory.str(), Failed);
  const int Lock = open(Directory.c_str(), O_RDONLY | O_CLOEXEC);
  const scope_exit Unlock([&] { close(Lock); });
  flock(Lock, LOCK_EX);
  return Action(Directory);
}

/// The change, with the path of the file itself rather than of a link to it.
Expected<FileChange> checked(FileChange Change) {
  std::error_code Failed;
  const fs::path Real = fs::canonical(Change.Path, Failed);
  if (Failed)
    return createFileError(Change.Path, Failed);
  if (faccessat(AT_FDCWD, Real.c_str(), W_OK, AT_EACCESS))
    return createStringError(Change.Path + " is read-only");
  Change.Path = Real;
  Expected<std::string> Text = readText(Change.Path);
  if (!Text)
    return Text.takeError();
  if (*Text != Change.Before)
    return createStringError(Change.Path + " has changed meanwhile");
  return Change;
}

std::string newPatchPath(const fs::path &Directory) {
  const std::string Stem =
      formatv("undo-{0:%Y%m%d-%H%M%S}",
              sys::TimePoint<>(std::chrono::system_clock::now()));
  std::error_code Failed;
  fs::path Path = Directory / (Stem + ".patch");
  for (int N = 2; fs::exists(Path, Failed); ++N)
    Path = Directory / formatv("{0}-{1}.patch", Stem, N).str();
  return Path;
}

Error carryOut(const Journal &J, StringRef Root, const fs::path &Directory) {
  const std::string Path = journalIn(Directory), Draft = Path + ".new";
  if (Error Failure = writeDurably(Draft, serialize(J, Directory)))
    return Failure;
  if (rename(Draft.c_str(), Path.c_str()))
    return createFileError(Path, errnoAsErrorCode());
  syncDirectoryOf(Path);

  std::vector<FileChange> Reversed = J.Changes;
  for (FileChange &Change : Reversed)
    std::swap(Change.Before, Change.After);
  if (Error Failure = writeDurably(J.UndoPatch, unifiedDiff(Reversed, Root)))
    return Failure;
  for (const FileChange &Change : J.Changes)
    if (Error Failure = replaceText(Change.Path, Change.Before, Change.After))
      return Failure;
  unlink(Path.c_str());
  return Error::success();
}

Error nothingWritten(Error Cause) {
  return createStringError(toString(std::move(Cause)) +
                           ", so no file was edited");
}

} // namespace

Expected<std::string> applyChanges(ArrayRef<FileChange> Changes, StringRef Root,
                                   StringRef StateDirectory) {
  return withLock(
      StateDirectory, [&](const fs::path &Directory) -> Expected<std::string> {
        if (Error Failure = recover(Directory).takeError())
          return Failure;
        Journal J{newPatchPath(Directory)};
        for (const FileChange &Change : Changes)
          if (Error Failure =
                  checked(Change).moveInto(J.Changes.emplace_back()))
            return nothingWritten(std::move(Failure));
        Error Failure = carryOut(J, Root, Directory);
        if (!Failure)
          return J.UndoPatch;
        if (Error Worse = undo(J))
          return joinErrors(std::move(Failure), std::move(Worse));
        unlink(journalIn(Directory).c_str());
        return nothingWritten(std::move(Failure));
      });
}

Expected<std::string> recoverChanges(StringRef StateDirectory) {
  return withLock(StateDirectory, recover);
}

} // namespace tma
