tma_library(tma_edit PCH Support FOLDERS edit)

tma_library(tma_report PCH Support FOLDERS report
  LINKS tma_edit tma_profile nlohmann_json::nlohmann_json)
tma_library(tma_store PCH Support FOLDERS store LINKS tma_report)
tma_library(tma_analyze PCH Clang FOLDERS analyze LINKS tma_collect tma_report tma_project tma_rules)
tma_library(tma_lsp PCH Support FOLDERS lsp LINKS tma_analyze tma_apply tma_store)
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(tma-advise ${cli_sources})
target_link_libraries(tma-advise PRIVATE tma_analyze tma_export tma_store tma_collect tma_verify tma_apply
  CLI11::CLI11)
target_precompile_headers(tma-advise REUSE_FROM tma_pch_Support)
tma_link_llvm_statically(tma-advise)
set_source_files_properties(cli/Arguments.cpp cli/Output.cpp PROPERTIES
  COMPILE_DEFINITIONS TMA_VERSION="${PROJECT_VERSION}")
tma_library(tma_project PCH Support FOLDERS project LINKS tma_binary clang-cpp)
set_source_files_properties(project/discover/GuessCommand.cpp project/parse/ClangFlags.cpp
  PROPERTIES COMPILE_DEFINITIONS
  "TMA_CLANG=\"${LLVM_TOOLS_BINARY_DIR}/clang\";TMA_RESOURCE_DIR=\"${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}\"")
tma_library(tma_apply PCH Support FOLDERS apply LINKS tma_edit clang-cpp)
tma_library(tma_verify PCH Support FOLDERS verify LINKS tma_apply tma_collect tma_project)
tma_library(tma_optimize PCH Support FOLDERS optimize LINKS tma_export tma_merge tma_verify)
target_link_libraries(tma-advise PRIVATE tma_merge tma_optimize)
tma_library(tma_diff PCH Support FOLDERS diff LINKS tma_analyze tma_merge)
tma_library(tma_causal PCH Support FOLDERS causal LINKS tma_analyze tma_merge tma_verify)
target_link_libraries(tma-advise PRIVATE tma_causal tma_diff tma_lsp)
tma_library(tma_annotate PCH Support FOLDERS annotate LINKS tma_collect tma_export tma_report)
add_subdirectory(html)
target_link_libraries(tma-advise PRIVATE tma_html)
