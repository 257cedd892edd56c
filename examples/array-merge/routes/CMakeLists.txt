cmake_minimum_required(VERSION 3.20)
project(routes C)
add_executable(routes main.c network.c trips.c)
