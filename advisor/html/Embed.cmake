# Writes Page.cpp into the working directory, where node_modules is.
set(page ${CMAKE_CURRENT_LIST_DIR}/page)
set(ENV{NODE_PATH} ${CMAKE_CURRENT_BINARY_DIR}/node_modules)

function(bundle result entry)
  execute_process(COMMAND ${ESBUILD} ${page}/${entry} --bundle --minify --log-level=warning ${ARGN}
    OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${output}" PARENT_SCOPE)
endfunction()

file(READ ${page}/page.html markup)
bundle(style page.css)
bundle(script main.js)

file(GLOB licence_files $ENV{NODE_PATH}/*/LICENSE)
if(licence_files)
  bundle(libraries libraries.js --global-name=libraries --loader:.css=empty)
endif()
foreach(file IN LISTS licence_files)
  cmake_path(GET file PARENT_PATH package)
  cmake_path(GET package FILENAME package)
  file(READ ${file} text)
  string(APPEND licences "== ${package} ==\n\n${text}\n")
endforeach()

file(WRITE Page.cpp "namespace tma {
extern const char PageMarkup[] = R\"page(${markup})page\";
extern const char PageStyle[] = R\"page(${style})page\";
extern const char PageScript[] = R\"page(${libraries}${script})page\";
extern const char PageLicences[] = R\"page(${licences})page\";
}
")
