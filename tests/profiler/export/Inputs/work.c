// With a Bias of 9, nine in ten calls go left; with 1, one in ten does.
static volatile unsigned Sink;

__attribute__((noinline)) void left(void) { Sink += 1; }
__attribute__((noinline)) void right(void) { Sink += 2; }
__attribute__((noinline)) static void north(void) { Sink += 3; }
__attribute__((noinline)) static void south(void) { Sink += 4; }
void (*volatile Ways[])(void) = {south, north};

static inline void turn(int IsLeft) {
  if (IsLeft)
    left();
  else
    right();
}

__attribute__((noinline)) void step(unsigned Digit, unsigned Bias) {
  turn(Digit < Bias);
  Ways[Digit < Bias]();
  Sink += 5;
}

void work(unsigned Bias) {
  for (unsigned I = 0; I < 1000000; ++I)
    step(I % 10, Bias);
}
