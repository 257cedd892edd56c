tma_library(tma_edit PCH Support FOLDERS edit)

tma_library(tma_report PCH Support FOLDERS report
  LINKS tma_edit tma_profile nlohmann_json::nlohmann_json)
tma_library(tma_store PCH Support FOLDERS store LINKS tma_report)
tma_library(tma_analyze PCH Clang FOLDERS analyze LINKS tma_report tma_project tma_rules)
tma_library(tma_cli OBJECT PCH Support FOLDERS cli
  LINKS tma_analyze tma_store CLI11::CLI11)
set_source_files_properties(cli/Arguments.cpp PROPERTIES
  COMPILE_DEFINITIONS TMA_VERSION="${PROJECT_VERSION}")
tma_library(tma_project PCH Support FOLDERS project LINKS tma_profile clang-cpp)
set_source_files_properties(project/discover/GuessCommand.cpp project/parse/ClangFlags.cpp
  PROPERTIES COMPILE_DEFINITIONS
  "TMA_CLANG=\"${LLVM_TOOLS_BINARY_DIR}/clang\";TMA_RESOURCE_DIR=\"${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}\"")
