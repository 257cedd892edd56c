# The hosts resolve Clang's symbols from the process, so they export none and
# bind them late. CMake's define for a module would rule out the precompiled header.
function(tma_module name source)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE LINKER:--as-needed,--gc-sections,--exclude-libs,ALL)
  target_precompile_headers(${name} REUSE_FROM tma_pch_Clang)
  set_target_properties(${name} PROPERTIES DEFINE_SYMBOL "")
endfunction()

tma_library(tma_host PCH Clang FOLDERS host LINKS tma_store clang-cpp ${CMAKE_DL_LIBS})
# Nothing else of the rules belongs in a host.
target_sources(tma_host PRIVATE ${PROJECT_SOURCE_DIR}/rules/advice/Locations.cpp)

tma_module(TmaEngine engine/Engine.cpp tma_analyze tma_host)
tma_module(TmaPlugin Plugin.cpp tma_host)
tma_module(TmaTidy TidyModule.cpp tma_host)
add_dependencies(TmaPlugin TmaEngine)
add_dependencies(TmaTidy TmaEngine)
install(TARGETS TmaEngine TmaPlugin TmaTidy LIBRARY DESTINATION lib)
