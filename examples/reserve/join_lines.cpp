// Joins the lines of a document for each request.
#include "../support.h"

#include <string>
#include <vector>

static std::string join(const std::vector<std::string> &lines) {
  std::string page;
  // Hot loop
  for (const std::string &line : lines) {
    page += line;
    page += "\r\n";
  }
  return page;
}

int main(int argc, char **argv) {
  std::vector<std::string> lines(9000);
  for (size_t i = 0; i < lines.size(); ++i)
    lines[i].assign(100 + size_t(noise(i, 0)), char('a' + i % 26));

  uint64_t sum = 0;
  for (long request = rounds_to_run(argc, argv, 200); request > 0; --request) {
    lines[size_t(request) % lines.size()] += '!';
    const std::string page = join(lines);
    sum = checksum(sum + page.size(), page.data() + request, 64);
  }
  print_checksum(sum);
}
