// Masks packets with a pad, and counts the zero bytes that would need escaping.
#include "../support.h"

#include <cstdint>
#include <vector>

class Masker {
public:
  explicit Masker(size_t Length) : Pad(Length) {
    for (size_t I = 0; I < Length; ++I)
      Pad[I] = noise(1, I);
  }

  __attribute__((noinline)) void mask(std::vector<uint8_t> &Packet) {
    // Hot loop
    for (size_t I = 0; I < Packet.size(); ++I) {
      Packet[I] = (Packet[I] ^ Pad[I]) + Salt;
      Escapes += Packet[I] == 0;
    }
    Salt += 3;
  }

  unsigned escapes() const { return Escapes; }

private:
  std::vector<uint8_t> Pad;
  uint8_t Salt = 1;
  unsigned Escapes = 0;
};

int main(int Argc, char **Argv) {
  std::vector<uint8_t> Packet(9000 + Argc);
  Masker Link(Packet.size());
  for (long Round = rounds_to_run(Argc, Argv, 40000); Round > 0; --Round)
    Link.mask(Packet);
  print_checksum(checksum(Link.escapes(), Packet.data(), Packet.size()));
}
