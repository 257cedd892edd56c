# The build tree is laid out as an installation is, so either can be the prefix for find_package().
include(CMakePackageConfigHelpers)
set(package_directory lib/cmake/TmaAdvise)
configure_file(cmake/package/TmaAdviseConfig.cmake ${package_directory}/TmaAdviseConfig.cmake COPYONLY)
write_basic_package_version_file(${package_directory}/TmaAdviseConfigVersion.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

install(PROGRAMS $<TARGET_FILE:tma-advise> DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${package_directory}/ DESTINATION ${package_directory})
