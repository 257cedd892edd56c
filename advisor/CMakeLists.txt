tma_library(tma_edit PCH Support FOLDERS edit)
