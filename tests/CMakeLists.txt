find_package(GTest REQUIRED)

# tma_unit_tests(FOLDER PCH Support|Clang LINKS ...)
# One GoogleTest program from the sources in FOLDER and below. Folders named
# Inputs hold programs that tests compile for themselves.
function(tma_unit_tests folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PCH" "LINKS")
  string(MAKE_C_IDENTIFIER ${folder}_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX /Inputs/)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${arg_LINKS} GTest::gmock GTest::gtest_main)
  target_precompile_headers(${name} REUSE_FROM tma_pch_${arg_PCH})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

tma_unit_tests(profiler/profile PCH Support LINKS tma_profile)
tma_unit_tests(profiler/binary PCH Support LINKS tma_binary)
tma_unit_tests(profiler/merge PCH Support LINKS tma_merge)
tma_unit_tests(profiler/diagnose PCH Support LINKS tma_collect)
tma_unit_tests(profiler/collect/recorder PCH Support LINKS tma_collect)
tma_unit_tests(profiler/collect/counters PCH Support LINKS tma_collect)
tma_unit_tests(profiler/collect/machine PCH Support LINKS tma_collect)
tma_unit_tests(profiler/collect/perf_data PCH Support LINKS tma_collect)
tma_unit_tests(profiler/collect/bursts PCH Support LINKS tma_bursts)
tma_unit_tests(profiler/collect/process PCH Support LINKS tma_process)
tma_unit_tests(advisor/edit PCH Support LINKS tma_edit)
tma_unit_tests(advisor/report PCH Support LINKS tma_report)
tma_unit_tests(advisor/analyze PCH Support LINKS tma_analyze)
tma_unit_tests(advisor/store PCH Support LINKS tma_store)
tma_unit_tests(advisor/lsp PCH Support LINKS tma_lsp)
tma_unit_tests(advisor/diff PCH Support LINKS tma_diff)
tma_unit_tests(advisor/causal PCH Support LINKS tma_causal)
tma_unit_tests(advisor/project PCH Support LINKS tma_project)
tma_unit_tests(advisor/apply PCH Support LINKS tma_apply tma_project)
tma_unit_tests(advisor/verify PCH Support LINKS tma_verify)
foreach(user IN ITEMS advisor_apply_tests advisor_verify_tests)
  target_sources(${user} PRIVATE advisor/project/Workspace.cpp)
endforeach()
add_executable(try-edit tools/TryEdit.cpp)
target_link_libraries(try-edit PRIVATE tma_verify)
target_precompile_headers(try-edit REUSE_FROM tma_pch_Support)

file(GLOB made_up_sources CONFIGURE_DEPENDS rules/*.cpp)
add_executable(made-up-advice ${made_up_sources})
target_link_libraries(made-up-advice PRIVATE tma_rules tma_edit)
target_precompile_headers(made-up-advice REUSE_FROM tma_pch_Clang)
set_source_files_properties(rules/MadeUpAdvice.cpp PROPERTIES
  COMPILE_DEFINITIONS TMA_RESOURCE_DIR="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")

find_program(LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
add_test(NAME lit COMMAND ${LIT} --verbose --succinct
  --param build=${PROJECT_BINARY_DIR} --param llvm=${LLVM_TOOLS_BINARY_DIR}
  ${CMAKE_CURRENT_SOURCE_DIR})

# For bench/layout.
add_executable(layout-census tools/LayoutCensus.cpp rules/MadeUpMarks.cpp rules/MadeUpProfile.cpp)
target_link_libraries(layout-census PRIVATE tma_analyze)
target_precompile_headers(layout-census REUSE_FROM tma_pch_Clang)

add_executable(made-up-page tools/MadeUpPage.cpp)
target_link_libraries(made-up-page PRIVATE tma_analyze tma_html)
target_precompile_headers(made-up-page REUSE_FROM tma_pch_Support)
