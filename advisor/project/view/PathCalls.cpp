#include "advisor/project/view/PathCalls.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

namespace tma {
namespace {

/// Newer than Debian 12's headers.
constexpr uint32_t SysFchmodat2 = 452;
/// lsm_list_modules, then mseal. Some later calls take paths.
constexpr uint32_t LastKnownCall = 462;

PathOperand opened(int Directory, int Name, uint64_t Flags) {
  const bool Exclusive = (Flags & O_CREAT) && (Flags & O_EXCL);
  const bool Writes = (Flags & O_ACCMODE) != O_RDONLY || (Flags & O_CREAT);
  const Use How = Flags & O_PATH    ? Use::Inspect
                  : Exclusive       ? Use::Create
                  : Flags & O_TRUNC ? Use::Overwrite
                  : Writes          ? Use::Write
                                    : Use::Read;
  return {Directory, Name, How, !Exclusive && !(Flags & O_NOFOLLOW)};
}

} // namespace

llvm::SmallVector<PathOperand, 2> pathOperands(uint64_t Call,
                                               const CallArguments &Arguments) {
  const auto Target = [](int Name, Use How) {
    return PathOperand{NoArgument, Name, How, true};
  };
  const auto Entry = [](int Name, Use How) {
    return PathOperand{NoArgument, Name, How, false};
  };
  const auto At = [](int Name, Use How, bool FollowsLink) {
    return PathOperand{Name - 1, Name, How, FollowsLink};
  };
  const auto Follows = [&](int Flags) {
    return !(Arguments[Flags] & AT_SYMLINK_NOFOLLOW);
  };

  switch (Call) {
  case SYS_open:
    return {opened(NoArgument, 0, Arguments[1])};
  case SYS_openat:
    return {opened(0, 1, Arguments[2])};
  case SYS_creat:
    return {Target(0, Use::Overwrite)};
  case SYS_chdir:
    return {Target(0, Use::Enter)};
  case SYS_access:
  case SYS_execve:
  case SYS_getxattr:
  case SYS_listxattr:
  case SYS_stat:
  case SYS_statfs:
    return {Target(0, Use::Inspect)};
  case SYS_inotify_add_watch:
    return {Target(1, Use::Inspect)};
  case SYS_lgetxattr:
  case SYS_llistxattr:
  case SYS_lstat:
  case SYS_readlink:
    return {Entry(0, Use::Inspect)};
  case SYS_faccessat:
    return {At(1, Use::Inspect, true)};
  case SYS_readlinkat:
    return {At(1, Use::Inspect, false)};
  case SYS_statx:
    return {At(1, Use::Inspect, Follows(2))};
  case SYS_faccessat2:
  case SYS_newfstatat:
    return {At(1, Use::Inspect, Follows(3))};
  case SYS_execveat:
    return {At(1, Use::Inspect, Follows(4))};
  case SYS_chmod:
  case SYS_chown:
  case SYS_removexattr:
  case SYS_setxattr:
  case SYS_truncate:
  case SYS_utime:
  case SYS_utimes:
    return {Target(0, Use::Alter)};
  case SYS_lchown:
  case SYS_lremovexattr:
  case SYS_lsetxattr:
    return {Entry(0, Use::Alter)};
  case SYS_fchmodat:
  case SYS_futimesat:
    return {At(1, Use::Alter, true)};
  case SysFchmodat2:
  case SYS_utimensat:
    return {At(1, Use::Alter, Follows(3))};
  case SYS_fchownat:
    return {At(1, Use::Alter, Follows(4))};
  case SYS_mkdir:
  case SYS_mknod:
    return {Entry(0, Use::Create)};
  case SYS_mkdirat:
  case SYS_mknodat:
    return {At(1, Use::Create, false)};
  case SYS_symlink:
    return {Entry(1, Use::Create)};
  case SYS_symlinkat:
    return {At(2, Use::Create, false)};
  case SYS_link:
    return {Entry(0, Use::Alter), Entry(1, Use::Create)};
  case SYS_linkat:
    return {At(1, Use::Alter, Arguments[4] & AT_SYMLINK_FOLLOW),
            At(3, Use::Create, false)};
  case SYS_unlink:
    return {Entry(0, Use::Discard)};
  case SYS_rmdir:
    return {Entry(0, Use::RemoveDirectory)};
  case SYS_unlinkat:
    return {
        At(1, Arguments[2] & AT_REMOVEDIR ? Use::RemoveDirectory : Use::Discard,
           false)};
  case SYS_rename:
    return {Entry(0, Use::Move), Entry(1, Use::Move)};
  case SYS_renameat:
  case SYS_renameat2:
    return {At(1, Use::Move, false), At(3, Use::Move, false)};
  default:
    return {};
  }
}

std::optional<uint64_t> equivalentWithPath(uint64_t Call) {
  switch (Call) {
  case SYS_fchmod:
    return SYS_chmod;
  case SYS_fchown:
    return SYS_chown;
  case SYS_fremovexattr:
    return SYS_removexattr;
  case SYS_fsetxattr:
    return SYS_setxattr;
  default:
    return std::nullopt;
  }
}

std::vector<sock_filter> pathCallFilter() {
  // Programs take this answer for an older kernel, and use the calls above.
  constexpr uint32_t Refuse = SECCOMP_RET_ERRNO | ENOSYS;
  std::vector<sock_filter> Program = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, Refuse),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, LastKnownCall, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, Refuse)};
  const auto Answer = [&](uint32_t Call, uint32_t Action) {
    Program.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, Call, 0, 1));
    Program.push_back(BPF_STMT(BPF_RET | BPF_K, Action));
  };
  for (const uint32_t Call :
       {SYS_io_uring_setup, SYS_open_by_handle_at, SYS_openat2})
    Answer(Call, Refuse);
  // This is how glibc says fstat, which names no path.
  llvm::append_range(
      Program,
      std::initializer_list<sock_filter>{
          BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_newfstatat, 0, 4),
          BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[3])),
          BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AT_EMPTY_PATH, 0, 1),
          BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
          BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE)});
  for (const uint32_t Call : {SYS_bind, SYS_connect, SYS_getcwd})
    Answer(Call, SECCOMP_RET_TRACE);
  for (uint32_t Call = 0; Call <= LastKnownCall; ++Call)
    if (!pathOperands(Call, {}).empty() || equivalentWithPath(Call))
      Answer(Call, SECCOMP_RET_TRACE);
  Program.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  return Program;
}

} // namespace tma
