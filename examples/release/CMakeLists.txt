cmake_minimum_required(VERSION 3.20)
project(calc C)

add_executable(calc calc.c)

find_package(TmaAdvise REQUIRED)
tma_add_optimized(calc_fast TARGET calc ALL PGO ARGS 3000000 INPUT training.txt)
install(PROGRAMS ${calc_fast_FILE} TYPE BIN RENAME calc)
