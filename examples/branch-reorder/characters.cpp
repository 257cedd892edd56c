// Counts the kinds of character in prose, which is mostly small letters.
#include "../support.h"

#include <cctype>
#include <string>

struct Census {
  long controls = 0, digits = 0, marks = 0, capitals = 0, gaps = 0, small = 0;

  void add(unsigned char c) {
    // Hot test
    if (std::iscntrl(c) && c < 32)
      ++controls;
    else if (std::isdigit(c))
      digits += c - '0';
    else if (std::ispunct(c))
      ++marks;
    else if (std::isupper(c))
      ++capitals;
    else if (c == ' ')
      ++gaps;
    else if (std::islower(c))
      small += c;
  }
};

int main(int argc, char **argv) {
  std::string text;
  while (text.size() < 1 << 16)
    text += "Notwithstanding considerable disagreement, approximately 40 "
            "representatives acknowledged the recommendations.\n";
  Census census;
  for (long round = rounds_to_run(argc, argv, 500); round > 0; --round)
    for (const char c : text)
      census.add(c);
  print_checksum(checksum(0, &census, sizeof census));
}
