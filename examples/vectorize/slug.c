// Turns titles into the lower-case names of pages, measuring them as it goes.
#include "../support.h"

__attribute__((noinline)) void to_slug(char *Slug, const char *Title) {
  size_t I;
  // Hot loop
  for (I = 0; I < strlen(Title); I++) {
    const char C = Title[I];
    Slug[I] = (char)(C == ' ' ? '-' : C >= 'A' && C <= 'Z' ? C + 32 : C);
  }
  Slug[I] = '\0';
}

int main(int Argc, char **Argv) {
  enum { Length = 400 };
  static char Title[Length + 1], Slug[Length + 1];
  for (size_t I = 0; I < Length; I++)
    Title[I] =
        (char)(I % 7 == 6 ? ' ' : (I % 7 ? 'a' : 'A') + noise(0, I) % 26);
  uint64_t Sum = 0;
  for (long Round = 0; Round < rounds_to_run(Argc, Argv, 150000); Round++) {
    Title[Round % 5] = (char)('A' + Round % 26);
    to_slug(Slug, Title);
    Sum = checksum(Sum, Slug + Round % 300, 8);
  }
  print_checksum(Sum);
  return 0;
}
