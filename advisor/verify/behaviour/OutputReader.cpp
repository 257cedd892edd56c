#include "advisor/verify/behaviour/OutputReader.h"

#include <algorithm>

using namespace llvm;

namespace tma {
namespace {

constexpr size_t BlockBytes = size_t{64} << 10;
constexpr size_t MaxLineBytes = size_t{1} << 20;

} // namespace

bool OutputReader::refill() {
  Buffer.erase(0, std::exchange(Consumed, 0));
  const size_t Kept = Buffer.size();
  Buffer.resize(Kept + BlockBytes);
  File.read(Buffer.data() + Kept, BlockBytes);
  Buffer.resize(Kept + File.gcount());
  return Buffer.size() > Kept;
}

std::optional<StringRef> OutputReader::line() {
  const auto Unread = [&] {
    return StringRef(Buffer).substr(Consumed, MaxLineBytes);
  };
  const auto LengthOfText = [&] {
    return Unread()
        .take_until([](char C) { return C == '\n' || C == '\r'; })
        .size();
  };
  size_t Length = LengthOfText();
  // One byte more shows whether a CR is alone.
  while (Length + 2 > Unread().size() && Unread().size() < MaxLineBytes &&
         refill())
    Length = LengthOfText();

  const StringRef Rest = Unread();
  if (Rest.empty())
    return std::nullopt;
  const StringRef Line =
      Rest.take_front(Length + (Rest.substr(Length, 2) == "\r\n" ? 2 : 1));
  Consumed += Line.size();
  return Line;
}

StringRef OutputReader::block() {
  refill();
  Consumed = Buffer.size();
  return Buffer;
}

} // namespace tma
