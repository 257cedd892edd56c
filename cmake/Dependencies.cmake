find_package(LLVM 22.1 CONFIG REQUIRED)
find_package(Clang CONFIG REQUIRED NO_DEFAULT_PATH HINTS ${LLVM_LIBRARY_DIR}/cmake/clang)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(Threads REQUIRED)
find_library(PFM_LIBRARY libpfm.a REQUIRED)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)

# Only the shared libraries: a second LLVM in one process registers its options twice.
add_library(tma_llvm INTERFACE)
target_include_directories(tma_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(tma_llvm INTERFACE LLVM)

# Polly's isl, kept private. libLLVM exports the same names, and objects of one
# copy must never reach the other, so this target links ahead of it.
find_library(POLLY_ISL_LIBRARY PollyISL HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
add_library(tma_isl INTERFACE)
target_include_directories(tma_isl SYSTEM INTERFACE ${LLVM_INCLUDE_DIR}/polly)
target_link_libraries(tma_isl INTERFACE ${POLLY_ISL_LIBRARY} LLVM)
target_link_options(tma_isl INTERFACE LINKER:--exclude-libs,libPollyISL.a)
