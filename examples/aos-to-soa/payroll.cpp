// Records with strings and a bool, sorted once and then summed by an algorithm.
#include "../support.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

struct Employee {
  std::string name, department;
  int id = 0;
  int salary = 0;
  bool active = true;
};

static long payroll(const std::vector<Employee> &staff, int cap) {
  // Hot loop
  return std::accumulate(staff.begin(), staff.end(), 0L,
                         [cap](long sum, const Employee &e) {
                           return sum + e.active * std::min(e.salary, cap);
                         });
}

int main(int argc, char **argv) {
  std::vector<Employee> staff;
  staff.reserve(150000);
  for (int i = 0; i < 150000; ++i)
    staff.push_back({"e" + std::to_string(i), i % 3 ? "sales" : "research", i,
                     noise(i, 0) * 400, noise(i, 1) > 30});
  std::stable_sort(
      staff.begin(), staff.end(),
      [](const Employee &a, const Employee &b) { return a.salary < b.salary; });
  long total = 0;
  for (long round = rounds_to_run(argc, argv, 1500); round > 0; --round)
    total += payroll(staff, 50000 + round);
  printf("%ld %s\n", total, staff.back().name.c_str());
}
