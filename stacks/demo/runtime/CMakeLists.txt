cmake_minimum_required(VERSION 3.21)
project(orbit-runtime VERSION 1.2.0 LANGUAGES C)
include(GNUInstallDirs)

add_library(orbit SHARED runtime.c)
set_target_properties(orbit PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_GPUDIR BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" OUTPUT_VARIABLE gpu_dir)
target_compile_definitions(orbit PRIVATE ORBIT_VERSION="${PROJECT_VERSION}" ORBIT_GPU_DIR="${gpu_dir}")
target_include_directories(orbit PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

configure_file(orbit.pc.in orbit.pc @ONLY)
install(TARGETS orbit EXPORT orbit)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT orbit NAMESPACE orbit:: FILE orbit-config.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/orbit)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/orbit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
