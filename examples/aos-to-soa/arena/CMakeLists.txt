cmake_minimum_required(VERSION 3.16)
project(arena CXX)
set(CMAKE_CXX_STANDARD 14)

add_executable(arena src/main.cpp src/world.cpp src/systems.cpp)
target_include_directories(arena PRIVATE include)
