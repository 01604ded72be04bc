cmake_minimum_required(VERSION 3.20)
project(hello VERSION 1.0.0 LANGUAGES C)
add_executable(hello hello.c)
install(TARGETS hello)
