cmake_minimum_required(VERSION 3.20)
project(sensors CXX)
add_executable(sensors main.cpp alarms.cpp simulate.cpp)
