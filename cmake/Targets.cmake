add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# For programs too, which CMake would give -fPIE: they share the libraries' precompiled headers.
add_compile_options(-fPIC)
include_directories(${PROJECT_SOURCE_DIR})

# Targets share a precompiled header only if their flags are equal, so
# definitions belong on source files, not on targets.
foreach(header IN ITEMS Support Clang)
  file(CONFIGURE OUTPUT ${header}Pch.cpp CONTENT "")
  add_library(tma_pch_${header} OBJECT ${PROJECT_BINARY_DIR}/${header}Pch.cpp)
  target_link_libraries(tma_pch_${header} PRIVATE tma_llvm)
  target_precompile_headers(tma_pch_${header} PRIVATE cmake/${header}Pch.h)
endforeach()

# tma_library(NAME [WHOLE] PCH Support|Clang FOLDERS ... LINKS ...)
# A library of every source file in FOLDERS and below. A WHOLE one is linked
# in full, even the files that nothing refers to.
function(tma_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "WHOLE" "PCH" "FOLDERS;LINKS")
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  add_library(${name} STATIC ${sources})
  if(arg_WHOLE)
    target_link_options(${name} INTERFACE
      LINKER:--push-state,--whole-archive,$<TARGET_FILE:${name}>,--pop-state)
  endif()
  target_link_libraries(${name} PUBLIC ${arg_LINKS} tma_llvm)
  target_precompile_headers(${name} REUSE_FROM tma_pch_${arg_PCH})
endfunction()

# tma_link_llvm_statically(PROGRAM)
# To load and relocate the shared LLVM and Clang takes longer than all else that recording adds to
# a short run. The archives come first and define everything, so the shared ones are left out.
function(tma_link_llvm_statically program)
  file(GLOB archives ${LLVM_LIBRARY_DIR}/libclang[A-Z]*.a ${LLVM_LIBRARY_DIR}/libLLVM[A-Z]*.a)
  list(FILTER archives EXCLUDE REGEX "Tidy|Daemon|Testing|BOLT|TableGen")
  list(PREPEND archives ${POLLY_ISL_LIBRARY})
  target_link_options(${program} PRIVATE -no-pie -static-libstdc++ -static-libgcc
    LINKER:--as-needed,--gc-sections ${archives})
  target_link_libraries(${program} PRIVATE ZLIB::ZLIB zstd)
endfunction()

# For scripts/lint. CMake's usual define for a module would rule out the precompiled header.
add_library(lint-scope MODULE EXCLUDE_FROM_ALL cmake/LintScope.cpp)
target_link_libraries(lint-scope PRIVATE tma_llvm clang-cpp)
target_precompile_headers(lint-scope REUSE_FROM tma_pch_Clang)
set_target_properties(lint-scope PROPERTIES DEFINE_SYMBOL "")
