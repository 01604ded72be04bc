cmake_minimum_required(VERSION 3.21)
project(orbit-kernels VERSION 1.2.0 LANGUAGES HIP)
include(GNUInstallDirs)
find_package(orbit REQUIRED)

add_library(orbit-kernels SHARED kernels.hip)
set_target_properties(orbit-kernels PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_link_libraries(orbit-kernels PRIVATE orbit::orbit)
target_include_directories(orbit-kernels PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

install(TARGETS orbit-kernels EXPORT orbit-kernels)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT orbit-kernels NAMESPACE orbit:: FILE orbit-kernels-config.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/orbit-kernels)
