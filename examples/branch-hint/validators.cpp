// Passes a record through hundreds of generated validators, whose repairs are
// hardly ever needed.
#include "../support.h"

#include <utility>

namespace {

struct Record {
  uint32_t fields[16];
  uint32_t ceiling, repairs;
};

template <int Rule, int Field> inline void enforce(Record &record) {
  uint32_t &value = record.fields[(Rule + Field * 5) % 16];
  // Hot test
  if (value > record.ceiling) {
    record.repairs += value % (Rule + 7) + value / (Field + 3);
    record.fields[Field] ^= value * (Rule + 11) >> 3;
    record.fields[Field + 4] += value % 1000 * (Rule + 13);
    record.fields[Field + 8] -= record.repairs / (Rule + 17);
    value = record.ceiling;
  }
  value = (value + Rule) & 0xffff;
}

template <int Rule> [[gnu::noinline]] void validate(Record &record) {
  enforce<Rule, 0>(record);
  enforce<Rule, 1>(record);
  enforce<Rule, 2>(record);
  enforce<Rule, 3>(record);
}

template <int... Rules>
void validateAll(Record &record, std::integer_sequence<int, Rules...>) {
  (validate<Rules>(record), ...);
}

} // namespace

int main(int argc, char **argv) {
  Record record = {{}, uint32_t(argc) << 20, 0};
  for (long round = rounds_to_run(argc, argv, 300000); round > 0; --round)
    validateAll(record, std::make_integer_sequence<int, 250>());
  print_checksum(checksum(0, &record, sizeof record));
}
