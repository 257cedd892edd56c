// Calls period() over and over. Each call runs the same instructions on the
// same addresses, and returns a digest of all that it computed.
#include "Subject.h"

#include <asm/prctl.h>
#include <sys/syscall.h>

uint64_t period(void);

__thread uint64_t threadData[4];
static uint64_t gsData[4];

int main(void) {
  CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, gsData) == 0);
  const uint64_t digest = period();
  CHECK(period() == digest);
  REPEAT CHECK(period() == digest);
  printf("%lx\n", digest);
}
