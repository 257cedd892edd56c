cmake_minimum_required(VERSION 3.16)
project(routes C)

add_executable(routes src/main.c src/table.c src/report.c)
target_include_directories(routes PRIVATE include)
