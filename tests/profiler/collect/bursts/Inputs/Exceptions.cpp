#include "Subject.h"

#include <stdexcept>

static int destroyed;
struct Guard {
  ~Guard() { destroyed++; }
};

[[gnu::noinline]] static void descend(int depth) {
  const Guard guard;
  if (depth == 0)
    throw std::runtime_error("bottom");
  if (depth > 0)
    descend(depth - 1);
}

int main() {
  REPEAT {
    destroyed = 0;
    try {
      descend(5);
      CHECK(false);
    } catch (const std::runtime_error &) {
      CHECK(destroyed == 6);
    }
  }
}
