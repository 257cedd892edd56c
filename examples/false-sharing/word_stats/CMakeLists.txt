cmake_minimum_required(VERSION 3.16)
project(word_stats CXX)
set(CMAKE_CXX_STANDARD 17)
find_package(Threads REQUIRED)

add_executable(word_stats src/main.cpp src/scan.cpp src/stats.cpp)
target_include_directories(word_stats PRIVATE include)
target_link_libraries(word_stats PRIVATE Threads::Threads)
