// Sorts the lines of an access log by how they start.
#include "../support.h"

#include <algorithm>
#include <vector>

namespace {

enum class Method { Options, Connect, Delete, Patch, Post, Get, Other };

bool startsWith(const char *line, const char *prefix) {
  return strncmp(line, prefix, strlen(prefix)) == 0;
}

Method methodOf(const char *line) {
  // Hot test
  return startsWith(line, "OPTIONS ")   ? Method::Options
         : startsWith(line, "CONNECT ") ? Method::Connect
         : startsWith(line, "DELETE ")  ? Method::Delete
         : startsWith(line, "PATCH ")   ? Method::Patch
         : startsWith(line, "POST ")    ? Method::Post
         : startsWith(line, "GET /")    ? Method::Get
                                        : Method::Other;
}

} // namespace

int main(int argc, char **argv) {
  const char *const rare[] = {"POST /cart", "PATCH /user", "DELETE /item",
                              "HEAD /"};
  std::vector<const char *> lines;
  lines.reserve(10000);
  for (size_t i = 0; i < 10000; ++i)
    lines.push_back(noise(i, 0) > 12 ? "GET /index.html" : rare[i % 4]);

  long counts[7] = {};
  for (long round = rounds_to_run(argc, argv, 1500); round > 0; --round)
    std::for_each(lines.begin(), lines.end(), [&](const char *line) {
      ++counts[static_cast<int>(methodOf(line))];
    });
  print_checksum(checksum(0, counts, sizeof counts));
}
