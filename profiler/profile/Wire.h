// Structs as bytes, in a subset of the Protocol Buffers wire format: a struct
// is a series of numbered fields, each a varint or a run of bytes. A reader
// skips the numbers that it does not know and keeps its defaults for those that
// are missing, so fields can be added without breaking any file.
//
// A struct takes part by listing its fields once, for reading and writing:
//
//   static void fields(auto &P, auto Field) { Field(1, P.X); Field(2, P.Y); }
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/LEB128.h"

#include <bit>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tma::wire {

template <typename T> struct Schema {
  static void fields(auto &Value, auto Field) { T::fields(Value, Field); }
};

template <typename Key, typename Value> struct Schema<std::pair<Key, Value>> {
  static void fields(auto &Entry, auto Field) {
    Field(1, Entry.first);
    Field(2, Entry.second);
  }
};

enum Type : uint64_t { Varint = 0, Bytes = 2 };
constexpr unsigned TypeBits = 3;

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class Writer {
public:
  template <typename T> void message(const T &Value) {
    Schema<T>::fields(Value, [this](uint64_t Number, const auto &Member) {
      this->field(Number, Member);
    });
  }

  std::string Out;

private:
  void varint(uint64_t Value) {
    for (; Value >= 0x80; Value >>= 7)
      Out += static_cast<char>(Value | 0x80);
    Out += static_cast<char>(Value);
  }

  template <typename T> void field(uint64_t Number, const T &Value) {
    varint(Number << TypeBits | (Scalar<T> ? Varint : Bytes));
    if constexpr (std::is_same_v<T, double>) {
      varint(std::bit_cast<uint64_t>(Value));
    } else if constexpr (Scalar<T>) {
      varint(static_cast<uint64_t>(Value));
    } else if constexpr (std::is_same_v<T, std::string>) {
      varint(Value.size());
      Out += Value;
    } else {
      // The length comes first but is known last. Mostly one byte holds it.
      const size_t Start = Out.size();
      Out += '\0';
      message(Value);
      const size_t Length = Out.size() - Start - 1;
      if (const unsigned More = llvm::getULEB128Size(Length) - 1)
        Out.insert(Start, More, '\0');
      llvm::encodeULEB128(Length, reinterpret_cast<uint8_t *>(&Out[Start]));
    }
  }
  template <typename T>
  void field(uint64_t Number, const std::optional<T> &Value) {
    if (Value)
      field(Number, *Value);
  }
  template <typename T>
  void field(uint64_t Number, const std::vector<T> &Values) {
    for (const T &Value : Values)
      field(Number, Value);
  }
  template <typename Key, typename T>
  void field(uint64_t Number, const std::map<Key, T> &Entries) {
    for (const auto &Entry : Entries)
      field(Number, Entry);
  }
};

/// Every function returns false if the bytes are malformed.
class Reader {
public:
  template <typename T> static bool message(llvm::StringRef In, T &Value) {
    while (!In.empty()) {
      Reader Next;
      if (!Next.take(In))
        return false;
      bool Valid = true;
      Schema<T>::fields(Value, [&](uint64_t Number, auto &Member) {
        if (Number == Next.Tag >> TypeBits)
          Valid = Next.read(Member);
      });
      if (!Valid)
        return false;
    }
    return true;
  }

private:
  static bool takeVarint(llvm::StringRef &In, uint64_t &Value) {
    unsigned Size = 0;
    const char *Error = nullptr;
    Value =
        llvm::decodeULEB128(In.bytes_begin(), &Size, In.bytes_end(), &Error);
    In = In.substr(Size);
    return !Error;
  }

  bool is(Type Expected) const { return Tag % (1 << TypeBits) == Expected; }

  bool take(llvm::StringRef &In) {
    if (!takeVarint(In, Tag) || !takeVarint(In, Integer))
      return false;
    if (!is(Bytes) || Integer > In.size())
      return is(Varint);
    Contents = In.take_front(Integer);
    In = In.drop_front(Integer);
    return true;
  }

  template <typename T> bool read(T &Value) const {
    if (!is(Scalar<T> ? Varint : Bytes))
      return false;
    if constexpr (std::is_same_v<T, double>) {
      Value = std::bit_cast<double>(Integer);
    } else if constexpr (Scalar<T>) {
      Value = static_cast<T>(Integer);
      return static_cast<uint64_t>(Value) == Integer;
    } else if constexpr (std::is_same_v<T, std::string>) {
      Value = Contents;
    } else {
      return message(Contents, Value);
    }
    return true;
  }
  template <typename T> bool read(std::optional<T> &Value) const {
    return read(Value.emplace());
  }
  template <typename T> bool read(std::vector<T> &Values) const {
    return read(Values.emplace_back());
  }
  template <typename Key, typename T>
  bool read(std::map<Key, T> &Entries) const {
    std::pair<Key, T> Entry;
    return read(Entry) && Entries.insert(std::move(Entry)).second;
  }

  uint64_t Tag = 0;
  uint64_t Integer = 0;
  llvm::StringRef Contents;
};

} // namespace tma::wire
