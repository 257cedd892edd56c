// Work is measured in CPU time, so that it is the same on any machine.
#include <ctime>
#include <unistd.h>

#ifndef SLOW
#define SLOW 1
#endif

static volatile long Sink;

struct Table {
  long Scale = 3;
  long at(long I) const { return Sink + I / Scale; }
};

static void steady(const Table &T) {
  for (const clock_t End = clock() + 150'000; clock() < End;)
    for (long I = 0; I < 50'000; ++I)
      Sink = T.at(I);
}

int main(int Count, char **) {
  const auto Changing = [] {
    for (const clock_t End = clock() + 100'000L * SLOW; clock() < End;)
      for (long I = 0; I < 50'000; ++I)
        Sink = Sink + I;
  };
  steady({Count + 6});
  Changing();
  usleep(200'000 * (SLOW - 1));
  return Count - 1;
}
