// Splits SQL into tokens, and tells keywords from names.
#include "../support.h"

#include <string>

enum Kind { Name, Number, Mark, Clause, Verb, Joiner, Value, Kinds };

class Tokenizer {
public:
  explicit Tokenizer(const std::string &text) : text_(text) {}

  bool done() const { return at_ == text_.size(); }

  Kind next() {
    while (text_[at_] == ' ')
      ++at_;
    if (!isLetter(text_[at_]))
      return text_[at_++] <= '9' ? Number : Mark;
    const size_t start = at_;
    while (isLetter(text_[at_]))
      ++at_;
    word_.assign(text_, start, at_ - start);
    return kindOf(word_);
  }

private:
  static bool isLetter(char c) { return c >= 'a' && c <= 'z'; }

  static Kind kindOf(const std::string &word) {
    // Hot test
    if (word == "create" || word == "drop" || word == "alter")
      return Verb;
    if (word == "insert" || word == "update" || word == "delete")
      return Verb;
    if (word == "group" || word == "order" || word == "having")
      return Clause;
    if (word == "null" || word == "true" || word == "false")
      return Value;
    if (word == "and" || word == "or")
      return Joiner;
    if (word == "from" || word == "where")
      return Clause;
    if (word == "select")
      return Verb;
    return Name;
  }

  const std::string &text_;
  std::string word_;
  size_t at_ = 0;
};

int main(int argc, char **argv) {
  const char *const queries[] = {
      "select name from users where id = 7;",
      "select total from orders where paid = true and total > 5;",
      "select title, year from books where author = name;",
      "update users set seen = 1 where id = 3;"};
  std::string log;
  for (size_t i = 0; log.size() < 1 << 16; ++i)
    log += queries[noise(i, 0) % 4];

  long counts[Kinds] = {};
  for (long round = rounds_to_run(argc, argv, 300); round > 0; --round)
    for (Tokenizer tokens(log); !tokens.done();)
      ++counts[tokens.next()];
  print_checksum(checksum(0, counts, sizeof counts));
}
