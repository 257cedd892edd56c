# Walks at random over a road network. Its type is in a header that four units use.
cmake_minimum_required(VERSION 3.16)
project(road_tolls CXX)
set(CMAKE_CXX_STANDARD 17)

add_library(network STATIC src/build.cpp src/drive.cpp src/describe.cpp)
target_include_directories(network PUBLIC include)
add_executable(road_tolls src/main.cpp)
target_link_libraries(road_tolls network)
