# The page's scripts and styles are bundled, and compiled in as strings.
find_program(ESBUILD esbuild REQUIRED)

# d3-flame-graph is in no Debian package. The lock file pins each of its packages by hash.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS package-lock.json)
file(SHA256 ${CMAKE_CURRENT_SOURCE_DIR}/package-lock.json lock)
set(installed ${CMAKE_CURRENT_BINARY_DIR}/node_modules/${lock})
if(NOT EXISTS ${installed})
  file(COPY package.json package-lock.json DESTINATION .)
  execute_process(COMMAND npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
    WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} RESULT_VARIABLE failure OUTPUT_QUIET)
  if(failure)
    file(REMOVE_RECURSE ${CMAKE_CURRENT_BINARY_DIR}/node_modules)
    message(WARNING "`npm ci` failed (${failure}), so HTML reports will have no flame graph. "
      "Run CMake again once npm can reach its registry.")
  else()
    file(TOUCH ${installed})
  endif()
endif()

file(GLOB page_sources CONFIGURE_DEPENDS page/* ${installed})
add_custom_command(OUTPUT Page.cpp
  COMMAND ${CMAKE_COMMAND} -DESBUILD=${ESBUILD} -P ${CMAKE_CURRENT_SOURCE_DIR}/Embed.cmake
  DEPENDS Embed.cmake ${page_sources})

tma_library(tma_html PCH Support FOLDERS . LINKS tma_annotate tma_verify)
target_sources(tma_html PRIVATE Page.cpp)
