# find_package(TmaAdvise) gives the program TmaAdvise::tma-advise, and one function:
#
#   tma_add_optimized(NAME TARGET target [ALL] [PGO]
#     [ARGS word... | COMMAND word...] [INPUT file] [PROFILE file]
#     [WORKING_DIRECTORY directory] [DEPENDS file-or-target...] [OPTIONS option...])
#
# It adds a target NAME, which trains `target` and writes an optimised copy of it, and sets
# NAME_FILE to that copy's path. docs/release.md describes the arguments.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(TmaAdvise_FOUND FALSE)
  set(TmaAdvise_NOT_FOUND_MESSAGE "TmaAdvise needs CMake 3.20 or later.")
  return()
endif()
cmake_policy(VERSION 3.20)

if(NOT TARGET TmaAdvise::tma-advise)
  add_executable(TmaAdvise::tma-advise IMPORTED GLOBAL)
  get_filename_component(_tma_program "${CMAKE_CURRENT_LIST_DIR}/../../../bin/tma-advise" ABSOLUTE)
  set_target_properties(TmaAdvise::tma-advise PROPERTIES IMPORTED_LOCATION "${_tma_program}")
  unset(_tma_program)
endif()

function(tma_add_optimized name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "ALL;PGO" "TARGET;INPUT;PROFILE;WORKING_DIRECTORY"
    "ARGS;COMMAND;DEPENDS;OPTIONS")
  set(me "tma_add_optimized(${name})")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${me}: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT TARGET "${arg_TARGET}")
    message(FATAL_ERROR "${me}: TARGET must name a target that is already defined")
  elseif(DEFINED arg_ARGS AND DEFINED arg_COMMAND)
    message(FATAL_ERROR "${me}: give either ARGS or COMMAND")
  endif()
  get_target_property(type ${arg_TARGET} TYPE)
  if(NOT type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
    message(FATAL_ERROR "${me}: ${arg_TARGET} is not an executable or a shared library; "
      "name the target that it is linked into")
  elseif(NOT type STREQUAL "EXECUTABLE" AND NOT DEFINED arg_COMMAND)
    message(FATAL_ERROR "${me}: a library needs a COMMAND that uses it")
  endif()

  set(binary "$<TARGET_FILE:${arg_TARGET}>")
  if(NOT DEFINED arg_COMMAND)
    set(arg_COMMAND "${binary}" ${arg_ARGS})
  endif()
  set(options --binary "${binary}")
  if(arg_PGO)
    target_compile_options(${arg_TARGET} PRIVATE $<$<COMPILE_LANGUAGE:C,CXX>:-g>)
    list(APPEND options --pgo -p "${CMAKE_BINARY_DIR}")
  else()
    target_link_options(${arg_TARGET} PRIVATE LINKER:--emit-relocs)
    target_compile_options(${arg_TARGET} PRIVATE
      $<$<OR:$<COMPILE_LANG_AND_ID:C,GNU>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:-fno-reorder-blocks-and-partition>)
  endif()
  if(DEFINED arg_PROFILE)
    get_filename_component(arg_PROFILE "${arg_PROFILE}" ABSOLUTE)
    list(APPEND options -i "${arg_PROFILE}")
  endif()
  # Without INPUT, a program that reads would wait for the terminal.
  set(input /dev/null)
  if(DEFINED arg_INPUT)
    get_filename_component(input "${arg_INPUT}" ABSOLUTE)
    list(APPEND arg_DEPENDS "${input}")
  endif()

  set(directory "${CMAKE_CURRENT_BINARY_DIR}/optimized")
  get_property(has_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(has_configurations)
    string(APPEND directory "/$<CONFIG>")
  endif()
  set(output "${directory}/${name}")
  string(REPLACE "%" "%%" output_pattern "${output}")

  # USES_TERMINAL also keeps Ninja from timing two such targets at once.
  add_custom_command(OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${directory}"
    COMMAND TmaAdvise::tma-advise optimize ${options} ${arg_OPTIONS} -o "${output_pattern}"
      -- ${arg_COMMAND} < "${input}"
    DEPENDS ${arg_TARGET} ${arg_PROFILE} ${arg_DEPENDS}
    WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}"
    COMMENT "Training and optimising ${arg_TARGET}"
    USES_TERMINAL VERBATIM)
  set(all)
  if(arg_ALL)
    set(all ALL)
  endif()
  add_custom_target(${name} ${all} DEPENDS "${output}")
  set(${name}_FILE "${output}" PARENT_SCOPE)
endfunction()
