cmake_minimum_required(VERSION 3.20)
project(tolls C)
add_executable(tolls main.c network.c trips.c)
