cmake_minimum_required(VERSION 3.16)
project(inventory CXX)
set(CMAKE_CXX_STANDARD 17)

add_library(stock STATIC src/pricing.cpp src/warehouse.cpp)
target_include_directories(stock PUBLIC include)
add_executable(inventory src/main.cpp)
target_link_libraries(inventory PRIVATE stock)
