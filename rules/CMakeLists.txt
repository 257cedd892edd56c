# Rules register themselves, so nothing refers to their files.
tma_library(tma_rules WHOLE PCH Clang
  FOLDERS advice analysis compute frontend memory speculation
  LINKS tma_profile tma_isl clang-cpp)
