// Ripples on a pond, by the wave equation on fixed-size grids.
#include "../support.h"

#include <array>
#include <memory>
#include <utility>

namespace pond {

#ifdef SMALL
inline constexpr std::size_t width{40}, height{32}, ticks{200'000};
#else
inline constexpr std::size_t width{1920}, height{1080}, ticks{30};
#endif

using surface = std::array<std::array<float, width>, height>;

// Turns the surface of the tick before `now` into that of the tick after.
auto step(surface const &now, surface &other) noexcept -> void {
  // Hot nest
  for (auto x = std::size_t{1}; x < now[0].size() - 1; ++x) {
    for (auto y = std::size_t{1}; y < now.size() - 1; ++y) {
      auto const around =
          now[y][x - 1] + now[y][x + 1] + now[y - 1][x] + now[y + 1][x];
      other[y][x] = around / 2 - other[y][x];
    }
  }
}

} // namespace pond

auto main(int argc, char **argv) -> int {
  auto now = std::make_unique<pond::surface>();
  auto other = std::make_unique<pond::surface>();
  for (auto y = std::size_t{1}; y < pond::height - 1; ++y) {
    for (auto x = std::size_t{1}; x < pond::width - 1; ++x) {
      (*now)[y][x] = static_cast<float>(noise(y, x));
    }
  }

  for (auto left = rounds_to_run(argc, argv, pond::ticks); left > 0; --left) {
    pond::step(*now, *other);
    std::swap(now, other);
  }
  print_checksum(checksum(0, now.get(), sizeof *now));
}
