cmake_minimum_required(VERSION 3.16)
project(galaxy C)

add_executable(galaxy src/main.c src/galaxy.c src/field.c)
target_include_directories(galaxy PRIVATE include)
