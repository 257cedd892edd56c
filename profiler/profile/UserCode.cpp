#include "profiler/profile/UserCode.h"

#include "llvm/ADT/STLExtras.h"

namespace tma {

bool isSystemPath(llvm::StringRef Path) {
  // Not all of /usr: people build in /usr/src and /usr/local/src.
  static constexpr llvm::StringLiteral Roots[] = {"/bin/",
                                                  "/lib/",
                                                  "/lib64/",
                                                  "/sbin/",
                                                  "/usr/bin/",
                                                  "/usr/include/",
                                                  "/usr/lib/",
                                                  "/usr/lib64/",
                                                  "/usr/libexec/",
                                                  "/usr/local/lib/",
                                                  "/usr/local/lib64/",
                                                  "/usr/local/include/",
                                                  "/usr/sbin/",
                                                  "/usr/share/",
                                                  "/usr/src/debug/",
                                                  "/nix/store/",
                                                  "/opt/rh/",
                                                  "/opt/intel/",
                                                  "[kernel]",
                                                  "[vdso]"};
  // Toolchains and package managers, wherever they were unpacked.
  static constexpr llvm::StringLiteral Folders[] = {
      "/include/c++/",     "/lib/gcc/",         "/lib/clang/",
      "/sysroot/usr/",     "/.conan/data/",     "/.conan2/p/",
      "/vcpkg_installed/", "/vcpkg/installed/", "/site-packages/"};
  return llvm::any_of(Roots, [&](auto R) { return Path.starts_with(R); }) ||
         llvm::any_of(Folders, [&](auto F) { return Path.contains(F); });
}

const Frame *userFrame(const Profile &P, const Instruction &Code) {
  for (const Frame &F : Code.Frames)
    if (F.File != NoIndex && F.Line != 0 && !isSystemPath(P.Files[F.File].Path))
      return &F;
  return nullptr;
}

} // namespace tma
