#include "advisor/project/View.h"

#include "advisor/project/Files.h"
#include "advisor/project/view/Overlay.h"
#include "advisor/project/view/Supervisor.h"

#include <filesystem>
#include <fstream>

namespace tma {
namespace {

/// Resolves a path, making the directories that it lacks.
llvm::ErrorOr<std::string> reach(Overlay &Files, llvm::StringRef Path,
                                 bool FollowLast) {
  auto Found = Files.resolve(Path, FollowLast);
  if (Found.getError() == std::errc::no_such_file_or_directory) {
    auto Parent = reach(Files, parentOf(Path), /*FollowLast=*/true);
    if (Parent)
      Parent = Files.prepare(*Parent, Use::Create);
    if (!Parent)
      return Parent;
    std::ignore = llvm::sys::fs::create_directory(*Parent);
    Found = Files.resolve(Path, FollowLast);
  }
  if (!Found)
    return Found.getError();
  return Found->Path;
}

llvm::Error cannotStore(llvm::StringRef Path, std::error_code Cause) {
  return failure("cannot store a private copy of {0}: {1}; set TMPDIR to a "
                 "directory with more room",
                 Path, Cause.message());
}

/// Removes what is at \p Path, and has \p Make put something in its storage.
llvm::Error
replace(Overlay &Files, llvm::StringRef Path,
        llvm::function_ref<std::error_code(const std::string &)> Make) {
  auto Storage = reach(Files, Path, /*FollowLast=*/false);
  if (Storage)
    Storage = Files.clear(*Storage);
  const std::error_code Failed = Storage ? Make(*Storage) : Storage.getError();
  return Failed ? cannotStore(Path, Failed) : llvm::Error::success();
}

} // namespace

View::View(std::shared_ptr<Overlay> Files) : Files(std::move(Files)) {}
View::View(View &&) noexcept = default;
View &View::operator=(View &&) noexcept = default;
View::~View() = default;

llvm::Expected<View> View::create() { return View(nullptr).branch(); }

llvm::Expected<View> View::branch() const {
  auto Scratch = ScratchDirectory::create();
  if (!Scratch)
    return Scratch.takeError();
  return View(std::make_shared<Overlay>(std::move(*Scratch), Files));
}

llvm::Expected<Outcome> View::run(const Invocation &Command) {
  Invocation Whole = Command;
  llvm::append_range(Whole.Environment, Settings);
  return supervise(Whole, *Files);
}

llvm::Error View::write(llvm::StringRef Path, llvm::StringRef Contents) {
  auto Storage = reach(*Files, Path, /*FollowLast=*/true);
  if (Storage)
    Storage = Files->prepare(*Storage, Use::Discard);
  if (!Storage)
    return cannotStore(Path, Storage.getError());
  std::error_code IsNew;
  std::filesystem::permissions(*Storage, std::filesystem::perms::owner_write,
                               std::filesystem::perm_options::add, IsNew);
  std::ofstream Out(*Storage, std::ios::binary);
  Out << std::string_view(Contents) << std::flush;
  return Out ? llvm::Error::success()
             : cannotStore(Path, llvm::errnoAsErrorCode());
}

llvm::Error View::copyIn(llvm::StringRef Path, llvm::StringRef RealFile) {
  return replace(*Files, Path, [&](const std::string &Storage) {
    return copyEntry(RealFile.str(), Storage, /*KeepContents=*/true);
  });
}

llvm::Error View::remove(llvm::StringRef Path) {
  if (!Files->resolve(Path, /*FollowLast=*/false))
    return llvm::Error::success();
  return replace(*Files, Path, [](auto &) { return std::error_code(); });
}

llvm::Error View::link(llvm::StringRef Path, llvm::StringRef Target) {
  return replace(*Files, Path, [&](const std::string &Storage) {
    return llvm::sys::fs::create_link(Target, Storage);
  });
}

std::string View::storageOf(llvm::StringRef Path) const {
  const auto Found = Files->resolve(Path, /*FollowLast=*/false);
  return Files->storageOf(Found ? Found->Path : Path);
}

std::vector<std::string> View::changes() const { return Files->changes(); }

} // namespace tma
