cmake_minimum_required(VERSION 3.16)
project(tracer CXX)
set(CMAKE_CXX_STANDARD 20)

add_executable(tracer src/main.cpp src/scene.cpp src/trace.cpp)
target_include_directories(tracer PRIVATE include)
