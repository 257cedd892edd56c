tma_library(tma_profile PCH Support FOLDERS profile)
tma_library(tma_process PCH Support FOLDERS collect/process LINKS Threads::Threads)
