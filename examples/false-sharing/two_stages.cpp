// Two threads run different code, and report through neighbouring fields.
#include "../support.h"

#include <atomic>
#include <thread>

constexpr long Packets = 25'000'000;

class Link {
public:
  void send() {
    // Hot loop
    for (long I = 0; I < Packets; ++I)
      count(Sent, noise(0, I));
  }

  void receive() {
    // Hot loop
    for (long I = 0; I < Packets; ++I)
      count(Received, noise(1, I));
  }

  long balance() const { return Sent - Received; }

private:
  static void count(std::atomic<long> &Total, int Bytes) { Total += Bytes; }

  std::atomic<long> Sent{0};
  std::atomic<long> Received{0};
};

int main() {
  static Link Wire;
  std::thread Sender(&Link::send, &Wire);
  Wire.receive();
  Sender.join();
  printf("%ld\n", Wire.balance());
}
