// FIRST is the fix that is offered first, and OTHER the one after it. OLD is
// for C++14.
#include <array>
#include <atomic>
#include <cstdio>
#include <memory>
#include <mutex>
#include <numeric>
#include <thread>
#include <vector>

constexpr int T = 3, N = 100;

static void sumPart(const std::vector<long> &data, size_t begin, long &sum) {
  // FIRST: [[@LINE+2]]: proven: keep 'sum' in a local variable
  // OTHER: [[@LINE+1]]: proven: give each element of 'sums' its own
  for (size_t i = begin; i < data.size(); i += T)
    sum += data[i]; // apart
}

static void references() {
  const std::vector<long> data(N, 3);
  std::vector<long> sums(T, 0);
  std::vector<std::thread> threads;
  threads.reserve(T);
  for (int t = 0; t < T; ++t)
    threads.emplace_back(sumPart, std::cref(data), t, std::ref(sums[t]));
  for (std::thread &thread : threads)
    thread.join();
  printf("%ld\n", std::accumulate(sums.begin(), sums.end(), 0L));
}

class Meter {
public:
  void add(int amount) {
    std::lock_guard<std::mutex> guard(lock);
    total += amount;
  }
  long read() const { return total; }

private:
  std::mutex lock;
  long total = 0;
};

static void methods() {
  std::unique_ptr<Meter[]> meters(new Meter[T]);
  std::vector<std::thread> threads;
  threads.reserve(T);
  for (int t = 0; t < T; ++t)
    threads.emplace_back([&meters, t] {
      // FIRST: [[@LINE+2]]: proven: give each 'Meter' its own cache line
      // OTHER: [[@LINE+1]]: proven: give each element of 'meters' its own
      for (int i = 0; i < N; ++i)
        meters[t].add(i); // apart
    });
  for (std::thread &thread : threads)
    thread.join();
  printf("%ld\n", meters[1].read());
}

struct Bucket {
  int id;
  std::vector<int> items;
};

static void growingVectors() {
  std::vector<Bucket> buckets{{1, {}}, {2, {}}, {3, {7}}};
  std::vector<std::thread> threads;
  threads.reserve(T);
  for (Bucket &bucket : buckets)
    threads.emplace_back([&bucket] {
      // OTHER: [[@LINE+2]]: proven: give each 'Bucket' {{.*}} of 'Bucket'{{$}}
      // OLD: [[@LINE+1]]: proven: give each 'Bucket' {{.*}} as before C++17
      for (int i = 0; i < N; ++i)
        bucket.items.push_back(i * bucket.id); // apart
    });
  for (std::thread &thread : threads)
    thread.join();
  printf("%zu %d\n", buckets[2].items.size(), buckets[2].items.back());
}

class Sharded {
public:
  void run(int shard) {
    // ALL: [[@LINE+1]]: proven: give each element of 'shards' its own
    for (int i = 0; i < N; ++i)
      shards[shard].store(i * shard); // apart
  }
  int total() const {
    int sum = 0;
    for (const std::atomic<int> &shard : shards)
      sum += shard;
    return sum;
  }

private:
  std::array<std::atomic<int>, T> shards{};
};

static void memberArray() {
  auto counter = std::make_shared<Sharded>();
  std::vector<std::thread> threads;
  threads.reserve(T);
  for (int t = 0; t < T; ++t)
    threads.emplace_back(&Sharded::run, counter.get(), t);
  for (std::thread &thread : threads)
    thread.join();
  printf("%d\n", counter->total());
}

struct Queue {
  volatile unsigned head = 0;
  volatile unsigned tail = 0;
  int capacity = 8;
};

static void neighbouringFields() {
  Queue queue;
  std::thread producer([&] {
    // ALL: [[@LINE+1]]: proven: keep 'head' and 'tail' apart from the rest
    for (int i = 0; i < N; ++i)
      queue.head = i; // thread 1
  });
  for (int i = 0; i < N; ++i)
    queue.tail = i + 1; // thread 2
  producer.join();
  printf("%u %u %d\n", queue.head, queue.tail, queue.capacity);
}

int main() {
  references();
  methods();
  growingVectors();
  memberArray();
  neighbouringFields();
}
