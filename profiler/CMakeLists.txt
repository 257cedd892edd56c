tma_library(tma_profile PCH Support FOLDERS profile)
tma_library(tma_merge PCH Support FOLDERS merge LINKS tma_profile)
tma_library(tma_process PCH Support FOLDERS collect/process LINKS Threads::Threads)
tma_library(tma_binary PCH Support FOLDERS binary LINKS tma_profile ${ZYDIS_LIBRARY})
tma_library(tma_diagnose PCH Support FOLDERS diagnose LINKS tma_binary Threads::Threads)
tma_library(tma_collect PCH Support
  FOLDERS collect/counters collect/machine collect/perf_data collect/timer collect/waiting
  LINKS tma_diagnose tma_bursts ${PFM_LIBRARY} zstd nlohmann_json::nlohmann_json)
file(GLOB recorder_sources CONFIGURE_DEPENDS collect/*.cpp)
target_sources(tma_collect PRIVATE ${recorder_sources})
tma_library(tma_bursts PCH Support FOLDERS collect/bursts LINKS tma_process ${ZYDIS_LIBRARY})
tma_library(tma_export PCH Support FOLDERS export LINKS tma_binary ZLIB::ZLIB)
set_source_files_properties(export/Tools.cpp PROPERTIES
  COMPILE_DEFINITIONS TMA_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}")
