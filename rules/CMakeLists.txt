# An object library, since an archive would drop rules that nothing names.
tma_library(tma_rules OBJECT PCH Clang
  FOLDERS advice analysis memory
  LINKS tma_profile tma_isl clang-cpp)
