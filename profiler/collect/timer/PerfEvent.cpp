#include "profiler/collect/timer/PerfEvent.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Error.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace llvm;

namespace tma {

perf_event_attr userTimer(std::chrono::nanoseconds Period) {
  perf_event_attr A = {};
  A.type = PERF_TYPE_SOFTWARE;
  A.config = PERF_COUNT_SW_CPU_CLOCK;
  A.sample_period = Period.count();
  A.exclude_kernel = A.exclude_hv = true;
  return A;
}

ErrorOr<PerfEvent> PerfEvent::open(perf_event_attr Attributes, pid_t Thread,
                                   int Cpu, int Leader) {
  Attributes.size = sizeof Attributes;
  const long Descriptor = syscall(SYS_perf_event_open, &Attributes, Thread, Cpu,
                                  Leader, PERF_FLAG_FD_CLOEXEC);
  if (Descriptor < 0)
    return errnoAsErrorCode();
  return PerfEvent(static_cast<int>(Descriptor));
}

PerfEvent::~PerfEvent() {
  if (Descriptor >= 0)
    close(Descriptor);
}

ErrorOr<PerfRing> PerfRing::map(const PerfEvent &Owner, size_t Bytes) {
  // Writable, or the kernel would overwrite what has not been read.
  void *Base = mmap(nullptr, getpagesize() + Bytes, PROT_READ | PROT_WRITE,
                    MAP_SHARED, Owner.descriptor(), 0);
  if (Base == MAP_FAILED)
    return errno == EPERM ? make_error_code(std::errc::not_enough_memory)
                          : errnoAsErrorCode();
  return PerfRing(static_cast<perf_event_mmap_page *>(Base));
}

PerfRing::~PerfRing() {
  if (Control)
    munmap(Control, Control->data_offset + Control->data_size);
}

ArrayRef<uint8_t> PerfRing::data() const {
  return {reinterpret_cast<const uint8_t *>(Control) + Control->data_offset,
          Control->data_size};
}

// Records are aligned to the size of a header, so a header never wraps.
size_t PerfRing::frontSize() const {
  return reinterpret_cast<const perf_event_header &>(
             data()[Control->data_tail % Control->data_size])
      .size;
}

ArrayRef<uint8_t> PerfRing::front() {
  if (__atomic_load_n(&Control->data_head, __ATOMIC_ACQUIRE) ==
      Control->data_tail)
    return {};
  const size_t Size = frontSize();
  const auto Rest = data().drop_front(Control->data_tail % Control->data_size);
  if (Size <= Rest.size())
    return Rest.take_front(Size);
  Joined.assign(Rest.begin(), Rest.end());
  append_range(Joined, data().take_front(Size - Rest.size()));
  return Joined;
}

void PerfRing::pop() {
  __atomic_store_n(&Control->data_tail, Control->data_tail + frontSize(),
                   __ATOMIC_RELEASE);
}

} // namespace tma
