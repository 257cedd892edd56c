#pragma once

#include <compare>
#include <cstdint>

namespace tma {

/// The value of an index that refers to nothing.
constexpr uint32_t NoIndex = UINT32_MAX;

struct CodeAddress {
  uint32_t Module = NoIndex; ///< Into Profile::Modules; none for JIT code.
  uint64_t Address = 0;
  auto operator<=>(const CodeAddress &) const = default;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Module);
    Field(2, Self.Address);
  }
};

} // namespace tma
