cmake_minimum_required(VERSION 3.21)
project(orbit-info LANGUAGES C)
include(GNUInstallDirs)
find_package(orbit REQUIRED)
find_package(orbit-kernels REQUIRED)

add_executable(orbit-info info.c)
target_link_libraries(orbit-info PRIVATE orbit::orbit orbit::orbit-kernels)

install(TARGETS orbit-info)
install(FILES orbit-info.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
