#include "advisor/project/view/Redirect.h"

#include "advisor/project/Files.h"
#include "advisor/project/view/PathCalls.h"

#include <climits>
#include <fcntl.h>
#include <filesystem>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

namespace tma {
namespace {

/// What a leaf function may use below the stack pointer.
constexpr uint64_t RedZone = 128;

constexpr std::array ArgumentRegisters = {
    &user_regs_struct::rdi, &user_regs_struct::rsi, &user_regs_struct::rdx,
    &user_regs_struct::r10, &user_regs_struct::r8,  &user_regs_struct::r9};

class StoppedCall {
public:
  StoppedCall(pid_t Thread, const user_regs_struct &Registers, Overlay &Files)
      : Thread(Thread), Files(Files), Registers(Registers),
        Call(Registers.orig_rax), FreeStack(Registers.rsp - RedZone) {
    for (auto [Argument, Register] : llvm::zip(Arguments, ArgumentRegisters))
      Argument = Registers.*Register;
  }

  Redirection redirect() {
    const user_regs_struct Original = Registers;
    // A call that cannot be redirected must not run as it is.
    if (const std::error_code Failed = rewrite())
      Answer = -Failed.value();
    if (Answer) {
      Registers = Original;
      Registers.orig_rax = -1;
      Registers.rax = *Answer;
    }
    if (Answer || Rewritten)
      ptrace(PTRACE_SETREGS, Thread, nullptr, &Registers);
    if (Answer)
      return {};
    return {Rewritten ? std::optional(Original) : std::nullopt, Program};
  }

private:
  std::error_code rewrite() {
    if (Call == SYS_getcwd)
      return answerWithLink("cwd", Arguments[0], Arguments[1]);
    if (Call == SYS_bind || Call == SYS_connect)
      return rewriteSocketAddress();
    if (const std::optional<uint64_t> WithPath = equivalentWithPath(Call)) {
      const std::error_code Failed =
          alterByName(static_cast<int>(Arguments[0]), 0);
      if (Rewritten)
        Registers.orig_rax = *WithPath;
      return Failed;
    }
    for (const PathOperand &Operand : pathOperands(Call, Arguments))
      if (const std::error_code Failed = rewriteOperand(Operand))
        return Failed;
    return {};
  }

  std::error_code rewriteOperand(PathOperand Operand) {
    const int Directory = Operand.Directory == NoArgument
                              ? AT_FDCWD
                              : static_cast<int>(Arguments[Operand.Directory]);
    const llvm::ErrorOr<std::string> Text = readString(Arguments[Operand.Name]);
    if (!Text)
      return Text.getError();
    if (Text->empty())
      return Operand.How == Use::Alter && Operand.Directory != NoArgument
                 ? alterByName(Directory, Operand.Name)
                 : std::error_code();

    std::string Name = *Text;
    if (llvm::StringRef Link = *Text; Link.consume_front("/proc/self/")) {
      if (Call == SYS_readlink || Call == SYS_readlinkat)
        return answerWithLink(Link, Arguments[Operand.Name + 1],
                              Arguments[Operand.Name + 2]);
      if (Link.consume_front("cwd/"))
        Name = pathOf(AT_FDCWD) + "/" + Link.str();
      else if (int Descriptor = 0; Operand.How == Use::Alter &&
                                   Link.consume_front("fd/") &&
                                   !Link.getAsInteger(10, Descriptor))
        return alterByName(Descriptor, Operand.Name);
    }

    if (ReplacesWithFile)
      Operand.How = Use::Discard;
    const llvm::ErrorOr<std::string> Storage = locate(Directory, Name, Operand);
    if (!Storage)
      return Storage.getError();
    // Spares copying a file only for a rename to replace it.
    ReplacesWithFile = Operand.How == Use::Move &&
                       (Call != SYS_renameat2 || Arguments[4] == 0) &&
                       llvm::sys::fs::is_regular_file(*Storage);
    return *Storage == *Text ? std::error_code()
                             : passString(Operand.Name, *Storage);
  }

  /// The path to hand to the kernel: \p Name itself where that will do.
  llvm::ErrorOr<std::string> locate(int Directory, const std::string &Name,
                                    const PathOperand &Operand) {
    const std::string Start = Name.front() == '/' ? "/" : pathOf(Directory);
    if (!Start.starts_with('/'))
      return std::errc::bad_file_descriptor;
    const bool WantsDirectory = Name.back() == '/';
    const auto Found = Files.resolve(joinPath(Start, Name),
                                     Operand.FollowsLink || WantsDirectory);
    if (!Found)
      return Found.getError();
    llvm::ErrorOr<std::string> Storage =
        Files.prepare(Found->Path, Operand.How);
    if (!Storage)
      return Storage;
    if ((Call == SYS_execve || Call == SYS_execveat) &&
        access(Storage->c_str(), X_OK) == 0)
      Program = Found->Path;
    if (Found->SameOutside && *Storage == Found->Path)
      return Name;
    return WantsDirectory ? *Storage + "/" : *Storage;
  }

  /// A descriptor that was opened for reading leads to the user's own file, and
  /// is enough to change its mode or times. Names the view's copy instead.
  std::error_code alterByName(int Descriptor, int NameArgument) {
    const std::string Path = pathOf(Descriptor);
    if (!Path.starts_with('/') || Files.stores(Path) ||
        !llvm::sys::fs::exists(Path))
      return {};
    const auto Storage = Files.prepare(Files.visiblePath(Path), Use::Alter);
    return Storage ? passString(NameArgument, *Storage) : Storage.getError();
  }

  std::error_code rewriteSocketAddress() {
    sockaddr_un Address = {};
    if (!transfer(process_vm_readv, Arguments[1], &Address,
                  std::min<uint32_t>(Arguments[2], sizeof Address)))
      return std::make_error_code(std::errc::bad_address);
    const std::string Name(Address.sun_path,
                           strnlen(Address.sun_path, sizeof Address.sun_path));
    if (Address.sun_family != AF_UNIX || Name.empty())
      return {};
    const auto Storage = locate(
        AT_FDCWD, Name, {.How = Call == SYS_bind ? Use::Create : Use::Inspect});
    if (!Storage || *Storage == Name)
      return Storage.getError();
    if (Storage->size() >= sizeof Address.sun_path)
      return std::make_error_code(std::errc::filename_too_long);
    const std::string Bytes =
        std::string(reinterpret_cast<const char *>(&Address),
                    offsetof(sockaddr_un, sun_path)) +
        *Storage;
    Registers.*ArgumentRegisters[2] = Bytes.size() + 1;
    return passString(1, Bytes);
  }

  /// Keeps the scratch directory out of what a process learns about itself.
  std::error_code answerWithLink(llvm::StringRef Link, uint64_t Buffer,
                                 uint64_t Size) {
    const std::string Storage = procLink(Link);
    std::string Visible = Files.visiblePath(Storage);
    if (Visible == Storage)
      return {};
    if (Call == SYS_getcwd) {
      Visible.push_back('\0');
      if (Visible.size() > Size)
        return std::make_error_code(std::errc::result_out_of_range);
    }
    Size = std::min<uint64_t>(Size, Visible.size());
    if (!transfer(process_vm_writev, Buffer, Visible.data(), Size))
      return std::make_error_code(std::errc::bad_address);
    Answer = Size;
    return {};
  }

  std::string procLink(llvm::StringRef Link) const {
    std::error_code Ignored;
    return std::filesystem::read_symlink(
        "/proc/" + std::to_string(Thread) + "/" + Link.str(), Ignored);
  }

  std::string pathOf(int Descriptor) const {
    return procLink(
        Descriptor == AT_FDCWD ? "cwd" : "fd/" + std::to_string(Descriptor));
  }

  bool transfer(decltype(process_vm_readv) Direction, uint64_t Address,
                void *Local, size_t Size) const {
    const iovec Here = {Local, Size};
    const iovec There = {reinterpret_cast<void *>(Address), Size};
    return Direction(Thread, &Here, 1, &There, 1, 0) ==
           static_cast<ssize_t>(Size);
  }

  llvm::ErrorOr<std::string> readString(uint64_t Address) const {
    std::string Text;
    // Aligned pieces never reach into a page that the string does not.
    char Piece[256];
    while (Address && Text.size() < PATH_MAX) {
      const size_t Size = sizeof Piece - Address % sizeof Piece;
      if (!transfer(process_vm_readv, Address, Piece, Size))
        return std::errc::bad_address;
      const size_t Length = strnlen(Piece, Size);
      Text.append(Piece, Length);
      Address = Length < Size ? 0 : Address + Size;
    }
    if (Address)
      return std::errc::filename_too_long;
    return Text;
  }

  /// Puts \p Text on the thread's stack. Unlike process_vm_writev, ptrace grows
  /// the stack as a push would.
  std::error_code passString(int Argument, std::string Text) {
    Text.resize(llvm::alignTo(Text.size() + 1, sizeof(long)));
    FreeStack = llvm::alignDown(FreeStack, sizeof(long)) - Text.size();
    for (size_t Offset = 0; Offset < Text.size(); Offset += sizeof(long)) {
      long Word = 0;
      std::memcpy(&Word, &Text[Offset], sizeof Word);
      if (ptrace(PTRACE_POKEDATA, Thread, FreeStack + Offset, Word) != 0)
        return llvm::errnoAsErrorCode();
    }
    Registers.*ArgumentRegisters[Argument] = FreeStack;
    Rewritten = true;
    return {};
  }

  pid_t Thread;
  Overlay &Files;
  user_regs_struct Registers;
  uint64_t Call;
  CallArguments Arguments;
  uint64_t FreeStack;
  bool Rewritten = false;
  bool ReplacesWithFile = false;
  /// The result of a call that is not to run.
  std::optional<int64_t> Answer;
  std::string Program;
};

} // namespace

Redirection redirectCall(pid_t Thread, Overlay &Files) {
  user_regs_struct Registers;
  if (ptrace(PTRACE_GETREGS, Thread, nullptr, &Registers) != 0)
    return {};
  return StoppedCall(Thread, Registers, Files).redirect();
}

void restoreArguments(pid_t Thread, user_regs_struct Original) {
  user_regs_struct Returned;
  if (ptrace(PTRACE_GETREGS, Thread, nullptr, &Returned) != 0)
    return;
  Original.rax = Returned.rax;
  ptrace(PTRACE_SETREGS, Thread, nullptr, &Original);
}

} // namespace tma
