// A bottom-up merge sort that counts the pairs that were out of order.
#include "../support.h"

#include <algorithm>
#include <vector>

template <class T>
static size_t mergeRuns(const std::vector<T> &from, std::vector<T> &to,
                        size_t begin, size_t middle, size_t end) {
  size_t i = begin, j = middle, k = begin, inversions = 0;
  // Hot loop
  while (i < middle && j < end) {
    if (from[j] < from[i]) {
      to[k++] = from[j++];
      inversions += middle - i;
    } else {
      to[k++] = from[i++];
    }
  }
  std::copy(from.data() + i, from.data() + middle, to.data() + k);
  std::copy(from.data() + j, from.data() + end, to.data() + k + (middle - i));
  return inversions;
}

template <class T> static size_t mergeSort(std::vector<T> &items) {
  std::vector<T> spare(items.size());
  size_t inversions = 0;
  for (size_t width = 1; width < items.size(); width *= 2) {
    for (size_t begin = 0; begin < items.size(); begin += 2 * width)
      inversions +=
          mergeRuns(items, spare, begin, std::min(begin + width, items.size()),
                    std::min(begin + 2 * width, items.size()));
    items.swap(spare);
  }
  return inversions;
}

int main(int argc, char **argv) {
  std::vector<uint32_t> keys(100000);
  uint64_t sum = 0, state = 1;
  for (long round = 0; round < rounds_to_run(argc, argv, 40); ++round) {
    for (uint32_t &key : keys) {
      state = state * 6364136223846793005U + 1;
      key = uint32_t(state >> 32);
    }
    sum += mergeSort(keys);
    sum = checksum(sum, keys.data(), keys.size() * sizeof keys[0]);
  }
  print_checksum(sum);
}
