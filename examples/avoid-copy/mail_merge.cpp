// Fills in the placeholders of a letter for each customer.
#include "../support.h"

#include <string>

using std::string;

string fill_in(const string &letter, const string &name) {
  const string placeholder = "{{customer.full_name}}";
  string result;
  size_t at = 0;
  // Hot loop
  while (at < letter.size()) {
    if (letter.substr(at, placeholder.size()) == placeholder) {
      result = result + "<b>" + name + "</b>";
      at += placeholder.size();
    } else {
      result = result + letter[at];
      at++;
    }
  }
  return result;
}

int main(int argc, char **argv) {
  string letter;
  for (int paragraph = 0; paragraph < 40; ++paragraph)
    letter += "Dear {{customer.full_name}}, your parcel is on its way to you. ";
  uint64_t sum = 0;
  for (long customer = rounds_to_run(argc, argv, 2000); customer > 0;
       --customer) {
    const string text = fill_in(letter, "No. " + std::to_string(customer));
    sum = checksum(sum, text.data(), text.size());
  }
  print_checksum(sum);
}
