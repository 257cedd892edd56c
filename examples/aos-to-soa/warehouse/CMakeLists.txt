cmake_minimum_required(VERSION 3.16)
project(warehouse CXX)
set(CMAKE_CXX_STANDARD 11)

add_executable(warehouse src/main.cc src/stock.cc src/audit.cc)
target_include_directories(warehouse PRIVATE include)
