#pragma once

#include <future>
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

namespace tma {

/// Runs Body on a thread to which, as in a container, these calls are refused.
inline void refusing(const std::vector<uint32_t> &Calls,
                     const std::function<void()> &Body) {
  std::async(std::launch::async, [&] {
    std::vector<sock_filter> Filter = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
    for (const uint32_t Call : Calls) {
      Filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, Call, 0, 1));
      Filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM));
    }
    Filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
    const sock_fprog Program = {uint16_t(Filter.size()), Filter.data()};
    ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &Program), 0);
    Body();
  }).get();
}

} // namespace tma
