# The demo's two libraries as one project, which every peer can build.
cmake_minimum_required(VERSION 3.24)
project(demo LANGUAGES NONE)
set(CMAKE_INSTALL_GPUDIR lib/gpu CACHE STRING "")
add_subdirectory(runtime)
add_library(orbit::orbit ALIAS orbit)
file(WRITE ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/orbit-config.cmake "")
add_subdirectory(kernels)
