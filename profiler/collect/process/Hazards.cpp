#include "profiler/collect/process/Hazards.h"

#include "profiler/collect/process/MappedFile.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <unistd.h>

using namespace llvm;

namespace tma {
namespace {

/// The leak check stops all threads with ptrace, and fails if we hold one.
bool checksForLeaks(pid_t Process, StringRef Name, const MappedFile &File) {
  const bool HasChecker = File.isProgram()
                              ? File.uses({"__asan_init", "__lsan_init"}) ||
                                    File.exports("__lsan_do_leak_check")
                              : Name.starts_with("libasan.") ||
                                    Name.starts_with("liblsan.") ||
                                    Name.starts_with("libclang_rt.asan");
  return HasChecker && !StringRef(readProcFile(procPath(Process, "environ")))
                            .contains("detect_leaks=0");
}

} // namespace

std::optional<std::string> whyNotToStop(pid_t Process,
                                        ArrayRef<Mapping> Mappings) {
  for (const Mapping &M : Mappings) {
    const std::unique_ptr<MappedFile> File =
        M.Executable ? MappedFile::open(Process, M) : nullptr;
    if (!File)
      continue;
    if (File->isProgram() && !File->is64Bit())
      return "it is a 32-bit program; build it for 64 bits";
    const StringRef Name = sys::path::filename(M.Path);
    if (checksForLeaks(Process, Name, *File))
      return "its sanitizer's leak check fails under ptrace; build it without "
             "the sanitizer, or "
             "set LSAN_OPTIONS=detect_leaks=0";
    if (File->uses({"ptrace"}))
      return formatv("{0} calls ptrace, and a thread can have only one tracer; "
                     "profile a build "
                     "without that call",
                     Name);
  }
  return std::nullopt;
}

std::string explainRefusal(pid_t Thread, std::error_code Failure) {
  if (const uint64_t Tracer = ProcFields::status(Thread).number("TracerPid"))
    return formatv(
        "process {0} is tracing it already; run it outside the debugger",
        Tracer);
  if (access(procPath(Thread, "environ").c_str(), R_OK) != 0)
    return "it is set-uid, belongs to another user or has made itself "
           "non-dumpable; profile a "
           "copy without privileges, or run as root";
  const std::string Scope = readProcFile("/proc/sys/kernel/yama/ptrace_scope");
  if (Scope.starts_with('3'))
    return "kernel.yama.ptrace_scope is 3, which forbids ptrace; lower it in "
           "/etc/sysctl.d and "
           "reboot";
  if (Scope.starts_with('1') || Scope.starts_with('2'))
    return formatv(
        "kernel.yama.ptrace_scope is {0}; allow ptrace with `sudo sysctl "
        "kernel.yama.ptrace_scope=0`",
        Scope.front());
  return formatv("ptrace is refused ({0}); in a container, allow it with "
                 "`--cap-add SYS_PTRACE`",
                 Failure.message());
}

} // namespace tma
