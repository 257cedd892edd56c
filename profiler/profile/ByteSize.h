#pragma once

#include <cstdint>
#include <string>

namespace tma {

/// "512 bytes", "32 KiB", "1.5 GiB"
std::string byteSize(uint64_t Bytes);

} // namespace tma
