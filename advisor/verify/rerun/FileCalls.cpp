#include "advisor/verify/rerun/FileCalls.h"

#include "advisor/verify/rerun/Descriptor.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

#include <climits>
#include <fcntl.h>
#include <filesystem>
#include <linux/audit.h>
#include <sys/syscall.h>

using namespace llvm;
namespace fs = std::filesystem;

namespace tma {
namespace {

constexpr int WriteFlags = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;
constexpr uint32_t CallNumbers = 512;

sock_filter load(size_t Offset) {
  return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<uint32_t>(Offset));
}
sock_filter loadArgument(int Index) {
  return load(offsetof(seccomp_data, args) + Index * sizeof(uint64_t));
}
sock_filter skip(uint16_t Test, uint32_t Value, uint8_t IfTrue,
                 uint8_t IfFalse) {
  return {static_cast<uint16_t>(BPF_JMP | Test), IfTrue, IfFalse, Value};
}
constexpr sock_filter Hold = BPF_STMT(BPF_RET, SECCOMP_RET_USER_NOTIF);
constexpr sock_filter Allow = BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);

/// The argument of open() or openat() that holds the flags.
std::optional<int> flagsArgumentOf(uint64_t Call) {
  if (Call == SYS_open || Call == SYS_openat)
    return Call == SYS_open ? 1 : 2;
  return std::nullopt;
}

std::optional<FileCall::Kind> kindOf(uint64_t Call) {
  if (Call == SYS_read || Call == SYS_readv)
    return FileCall::Kind::ReadInput;
  if (is_contained({SYS_stat, SYS_lstat, SYS_newfstatat, SYS_statx, SYS_access,
                    SYS_faccessat, SYS_faccessat2},
                   Call))
    return FileCall::Kind::Inspect;
  if (Call == SYS_io_uring_setup)
    return FileCall::Kind::Opaque;
  if (flagsArgumentOf(Call) || Call == SYS_creat || Call == SYS_openat2)
    return FileCall::Kind::Open;
  if (equivalentWithPath(Call) ||
      any_of(pathOperands(Call, {}), [](const PathOperand &Operand) {
        return changesFile(Operand.How);
      }))
    return FileCall::Kind::Change;
  return std::nullopt;
}

/// Empty if the call is of no interest.
std::vector<sock_filter> decide(uint32_t Call, ExtraCalls Extra) {
  const std::optional<FileCall::Kind> Does = kindOf(Call);
  if (!Does || (Does == FileCall::Kind::ReadInput && !Extra.ReadsOfInput))
    return {};
  if (Does == FileCall::Kind::Inspect && !Extra.Inspections)
    return {};
  // This is how glibc says fstat, which names no path.
  if (Call == SYS_newfstatat)
    return {loadArgument(3), skip(BPF_JSET, AT_EMPTY_PATH, 1, 0), Hold, Allow};
  if (Does == FileCall::Kind::ReadInput)
    return {loadArgument(0), skip(BPF_JEQ, STDIN_FILENO, 0, 1), Hold, Allow};
  if (const std::optional<int> Flags = flagsArgumentOf(Call);
      Flags && !Extra.OpensToRead)
    return {loadArgument(*Flags), skip(BPF_JSET, WriteFlags, 0, 1), Hold,
            Allow};
  return {Hold};
}

/// Like realpath(), but the file need not exist.
fs::path resolve(fs::path Path, bool FollowLast) {
  constexpr int MaxLinks = 40;
  std::error_code Failed;
  for (int Links = 0; Links < MaxLinks; ++Links) {
    if (isKernelPath(Path.lexically_normal()))
      return Path.lexically_normal();
    if (!Path.has_filename())
      Path = Path.parent_path();
    Path = (fs::weakly_canonical(Path.parent_path(), Failed) / Path.filename())
               .lexically_normal();
    if (!FollowLast || !fs::is_symlink(Path, Failed))
      break;
    Path = Path.parent_path() / fs::read_symlink(Path, Failed);
  }
  return Path.has_filename() ? Path : Path.parent_path();
}

/// The path that an operand names, unresolved. Empty for a pipe or the like.
fs::path pathOf(const PathOperand &Where, const CallArguments &Arguments,
                int Thread, const Descriptor &Memory) {
  char Name[PATH_MAX + 1] = "";
  // After a bad address the name stays empty, and the call will fail.
  if (Where.Name != NoArgument)
    std::ignore = pread(Memory.get(), Name, PATH_MAX,
                        static_cast<off_t>(Arguments[Where.Name]));
  if (Name[0] == '/')
    return Name;
  const int Directory = Where.Directory == NoArgument
                            ? AT_FDCWD
                            : static_cast<int>(Arguments[Where.Directory]);
  std::error_code Failed;
  const fs::path Base = fs::read_symlink(
      Directory == AT_FDCWD
          ? formatv("/proc/{0}/cwd", Thread).str()
          : formatv("/proc/{0}/fd/{1}", Thread, Directory).str(),
      Failed);
  return Base.is_absolute() ? Base / Name : fs::path();
}

} // namespace

bool changesFile(Use How) {
  return !is_contained({Use::Inspect, Use::Enter, Use::Read}, How);
}

std::vector<sock_filter> filterFileCalls(ExtraCalls Extra) {
  std::vector<sock_filter> Program = {load(offsetof(seccomp_data, arch)),
                                      skip(BPF_JEQ, AUDIT_ARCH_X86_64, 1, 0),
                                      Hold,
                                      load(offsetof(seccomp_data, nr)),
                                      skip(BPF_JSET, __X32_SYSCALL_BIT, 0, 1),
                                      Hold};
  for (uint32_t Call = 0; Call < CallNumbers; ++Call)
    if (const auto Decision = decide(Call, Extra); !Decision.empty()) {
      Program.push_back(skip(BPF_JEQ, Call, 0, Decision.size()));
      append_range(Program, Decision);
    }
  Program.push_back(Allow);
  return Program;
}

FileCall decodeFileCall(const seccomp_notif &Held) {
  FileCall Call{.Thread = static_cast<int>(Held.pid)};
  const Descriptor Memory(open(formatv("/proc/{0}/mem", Held.pid).str().c_str(),
                               O_RDONLY | O_CLOEXEC));
  if (Held.data.arch != AUDIT_ARCH_X86_64 || !Memory)
    return Call;
  uint64_t Number = Held.data.nr;
  Call.Does = kindOf(Number).value_or(FileCall::Kind::Opaque);

  CallArguments Arguments;
  copy(Held.data.args, Arguments.begin());
  if (Number == SYS_openat2) {
    // It is openat(), but with the flags at the start of a structure.
    std::ignore = pread(Memory.get(), &Arguments[2], sizeof(uint64_t),
                        static_cast<off_t>(Arguments[2]));
    Number = SYS_openat;
  }
  if (const std::optional<int> Flags = flagsArgumentOf(Number))
    Call.OpenFlags = static_cast<int>(Arguments[*Flags]);
  else if (Number == SYS_creat)
    Call.OpenFlags = O_WRONLY | O_CREAT | O_TRUNC;

  Call.Number = Number;
  Call.Arguments = Arguments;
  auto Operands = pathOperands(Number, Arguments);
  if (equivalentWithPath(Number))
    Operands = {{.Directory = 0, .Name = NoArgument, .How = Use::Alter}};
  for (const PathOperand &Where : Operands)
    if (const fs::path Path = pathOf(Where, Arguments, Call.Thread, Memory);
        !Path.empty())
      Call.Files.push_back({resolve(Path, Where.FollowsLink), Where.How});
  return Call;
}

bool isKernelPath(const std::string &Path) {
  const StringRef P = Path;
  return (P.starts_with("/dev/") && !P.starts_with("/dev/shm/")) ||
         P.starts_with("/proc/") || P.starts_with("/sys/");
}

bool isHarmlessDevice(const std::string &Path) {
  static const Regex Harmless(
      "^/dev/(null|zero|full|u?random|tty|ptmx|pts/.*|std(in|out|err)|fd/[012]|"
      "nvidia.*|dri/.*|kfd)$|"
      "^/proc/(self|thread-self|[0-9]+)/(fd/[012]|(task/[0-9]+/)?[a-z_]+)$");
  return Harmless.match(Path);
}

} // namespace tma
