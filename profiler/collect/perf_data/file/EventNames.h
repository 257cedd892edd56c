#pragma once

#include "profiler/collect/perf_data/file/Header.h"

namespace tma::perf {

/// What `perf report` calls the event.
std::string nameOfEvent(const Header &About, uint32_t Event);

} // namespace tma::perf
