#include "advisor/verify/rerun/SavedFiles.h"

#include <fcntl.h>

using namespace llvm;
namespace fs = std::filesystem;

namespace tma {
namespace {

constexpr uint64_t MaxSavedGiB = 4;

fs::file_type typeOf(const fs::path &Path) {
  std::error_code Failed;
  const fs::file_type Type = fs::symlink_status(Path, Failed).type();
  return Failed ? fs::file_type::not_found : Type;
}

Error notAFile(const std::string &Path) {
  return createStringError("the program writes to " + Path +
                           ", which is no ordinary file, so a rerun could not "
                           "be kept private; have it write to a file");
}

} // namespace

Error SavedFiles::saveBefore(const FileCall &Call) {
  if (Call.Does == FileCall::Kind::Opaque)
    return createStringError(
        "there is no telling which files the program changes: it uses "
        "io_uring, "
        "32-bit system calls, or memory that we may not read");
  for (const FileUse &File : Call.Files)
    if (changesFile(File.How))
      if (Error Failure = saveBefore(Call, File))
        return Failure;
  return Error::success();
}

Error SavedFiles::saveBefore(const FileCall &Call, const FileUse &File) {
  const auto &[Path, How] = File;
  const bool Opens = Call.Does == FileCall::Kind::Open;
  if (isKernelPath(Path))
    return Opens && !isHarmlessDevice(Path) ? notAFile(Path) : Error::success();
  if (covers(Path))
    return Error::success();
  std::error_code Failed;
  switch (typeOf(Path)) {
  case fs::file_type::not_found:
    // Without its directory the call fails, and the directory may yet be made.
    return fs::exists(fs::path(Path).parent_path(), Failed) ? save(Path)
                                                            : Error::success();
  case fs::file_type::regular:
  case fs::file_type::symlink:
    return How == Use::Create ? Error::success()
                              : save(Path, Call.OpenFlags & O_APPEND);
  case fs::file_type::directory:
    return How == Use::Move ||
                   (How == Use::RemoveDirectory && fs::is_empty(Path, Failed))
               ? save(Path)
               : Error::success();
  default:
    return Opens ? notAFile(Path) : Error::success();
  }
}

Error SavedFiles::save(const fs::path &Path, bool Appended) {
  const fs::file_type Type = typeOf(Path);
  const auto [Saved, IsNew] = Entries.try_emplace(Path);
  if (!IsNew || Type == fs::file_type::not_found)
    return Error::success();
  const std::string Copy = Store->path() + "/" + std::to_string(Entries.size());
  Saved->second = {Copy, Appended};

  std::error_code Failed;
  if (Type == fs::file_type::regular)
    Bytes += fs::file_size(Path, Failed);
  if (Bytes > MaxSavedGiB << 30)
    return createStringError(
        "the program changes more than " + Twine(MaxSavedGiB) +
        " GiB of existing files, too much to copy for reruns; remove old "
        "outputs first, or give it a smaller input");
  Failed = copyEntry(Path, Copy, /*KeepContents=*/true);
  if (!Failed && Type == fs::file_type::directory)
    for (fs::directory_iterator Child(Path, Failed), End; Child != End;
         Child.increment(Failed))
      if (Error Failure = save(*Child))
        return Failure;
  if (Failed)
    return createStringError("cannot keep a copy of " + Path.native() +
                             " for reruns: " + Failed.message());
  return Error::success();
}

bool SavedFiles::covers(fs::path Path) const {
  for (; Path.has_relative_path(); Path = Path.parent_path())
    if (Entries.contains(Path))
      return true;
  return false;
}

Error SavedFiles::restore(View &Files) const {
  for (const auto &[Path, Saved] : Entries)
    if (Error Failure =
            Saved.Copy ? Files.copyIn(Path, *Saved.Copy) : Files.remove(Path))
      return Failure;
  return Error::success();
}

std::optional<std::string> SavedFiles::earlier(const std::string &Path) const {
  const auto Saved = Entries.find(Path);
  return Saved == Entries.end() ? std::nullopt : Saved->second.Copy;
}

bool SavedFiles::appendedTo(const std::string &Path) const {
  const auto Saved = Entries.find(Path);
  return Saved != Entries.end() && Saved->second.Appended;
}

} // namespace tma
