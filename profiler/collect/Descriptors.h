// Each event on each CPU and thread takes a descriptor.
#pragma once

#include <sys/resource.h>

namespace tma {

/// Makes our table of descriptors large enough for most recordings. Once we
/// have a second thread, the kernel takes as long as 20 ms over each doubling.
void reserveDescriptors();

/// Lifts our limit on descriptors for a while. Must be made after the program
/// was forked, or it would inherit that.
class ManyDescriptors {
public:
  ManyDescriptors();
  ~ManyDescriptors();
  ManyDescriptors(const ManyDescriptors &) = delete;
  ManyDescriptors &operator=(const ManyDescriptors &) = delete;

private:
  rlimit Before{};
};

} // namespace tma
