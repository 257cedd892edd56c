#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringExtras.h"

#include <cstring>

namespace tma::perf {

/// Takes fields from the front of untrusted bytes. Past the end it gives zeros
/// and empty arrays, and remembers, so that one check at the end is enough.
class Fields {
public:
  explicit Fields(llvm::ArrayRef<uint8_t> Bytes) : Rest(Bytes) {}

  /// T has no alignment.
  template <typename T = uint8_t> llvm::ArrayRef<T> array(uint64_t Count) {
    static_assert(alignof(T) == 1);
    if (Count > Rest.size() / sizeof(T)) {
      Overran = true;
      Rest = {};
      return {};
    }
    const llvm::ArrayRef Items(reinterpret_cast<const T *>(Rest.data()), Count);
    Rest = Rest.drop_front(Count * sizeof(T));
    return Items;
  }

  template <typename T = uint64_t> T take() {
    T Value{};
    if (const auto Bytes = array(sizeof(T)); !Bytes.empty())
      std::memcpy(&Value, Bytes.data(), sizeof(T));
    return Value;
  }

  void skip(uint64_t Bytes) { std::ignore = array(Bytes); }

  /// A string that is padded with zeros to this size.
  llvm::StringRef text(uint64_t Bytes) {
    return llvm::toStringRef(array(Bytes)).split('\0').first;
  }
  llvm::StringRef lastText() { return text(Rest.size()); }

  llvm::ArrayRef<uint8_t> rest() const { return Rest; }
  bool overran() const { return Overran; }

private:
  llvm::ArrayRef<uint8_t> Rest;
  bool Overran = false;
};

} // namespace tma::perf
