// Splits source text into tokens, and tells keywords from names.
#include "../support.h"

#include <ctype.h>

enum kind { NAME, NUMBER, PUNCTUATION, TYPE, JUMP, CHOICE, LOOP, VALUE, KINDS };

static enum kind kind_of_word(const char *word) {
  // Hot test
  if (strcmp(word, "struct") == 0 || strcmp(word, "union") == 0)
    return TYPE;
  if (strcmp(word, "break") == 0 || strcmp(word, "continue") == 0)
    return JUMP;
  if (strcmp(word, "switch") == 0 || strcmp(word, "case") == 0)
    return CHOICE;
  if (strcmp(word, "while") == 0)
    return LOOP;
  if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0)
    return VALUE;
  if (strcmp(word, "return") == 0)
    return JUMP;
  return NAME;
}

static void count_tokens(const char *text, long *counts) {
  while (*text) {
    if (*text == ' ') {
      text++;
    } else if (isalpha((unsigned char)*text)) {
      char word[32];
      size_t length = 0;
      while (isalpha((unsigned char)*text) && length + 1 < sizeof word)
        word[length++] = *text++;
      word[length] = '\0';
      counts[kind_of_word(word)]++;
    } else {
      counts[isdigit((unsigned char)*text++) ? NUMBER : PUNCTUATION]++;
    }
  }
}

int main(int argc, char **argv) {
  static const char *const lines[] = {
      "return left + right; ", "return index; ",          "return node * 2; ",
      "while (i < n) i++; ",   "return found or false; ", "x = y + offset; "};
  static char text[1 << 16];
  for (size_t size = 0; size + 32 < sizeof text; size += strlen(text + size))
    snprintf(text + size, 32, "%s", lines[noise(size, 0) % 6]);

  long counts[KINDS] = {0};
  for (long round = rounds_to_run(argc, argv, 2000); round > 0; round--)
    count_tokens(text, counts);
  print_checksum(checksum(0, counts, sizeof counts));
}
