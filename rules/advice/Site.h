#pragma once
namespace tma {
struct Site;
} // namespace tma
