tma_library(tma_profile PCH Support FOLDERS profile)
