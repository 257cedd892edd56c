// Replays the log of a key-value store, whose commands are nearly all reads.
#include "../support.h"

#include <string>
#include <vector>

struct Command {
  std::string verb;
  unsigned key;
};

class Store {
public:
  void run(const Command &command) {
    long &value = values[command.key % 256];
    // Hot test
    if (command.verb == "flush") {
      total = 0;
    } else if (command.verb == "delete") {
      value = 0;
    } else if (command.verb == "expire") {
      value /= 2;
    } else if (command.verb == "increment") {
      ++value;
    } else if (command.verb == "set") {
      value = command.key;
    } else if (command.verb == "get") {
      total += value;
    } else {
      ++unknown;
    }
  }

  long total = 0, unknown = 0;

private:
  long values[256] = {};
};

int main(int argc, char **argv) {
  const char *const rare[] = {"delete", "expire", "increment", "ping"};
  std::vector<Command> log;
  for (unsigned i = 0; i < 20000; ++i) {
    const int dice = noise(i, 0);
#ifdef SMALL
    log.push_back({dice > 0 ? "flush" : rare[i % 4], i});
#else
    log.push_back({dice > 16 ? "get" : dice > 4 ? "set" : rare[dice % 4], i});
#endif
  }
  Store store;
  for (long round = rounds_to_run(argc, argv, 400); round > 0; --round)
    for (const Command &command : log)
      store.run(command);
  printf("%ld %ld\n", store.total, store.unknown);
}
