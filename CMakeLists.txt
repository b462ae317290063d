cmake_minimum_required(VERSION 3.25)
project(firn VERSION 0.1.0 LANGUAGES C CXX)

option(FIRN_PROXY "Build the proxy and the firn program, not only the rewriter library" ON)
option(FIRN_TESTS "Build the tests and benchmarks" ON)
set(FIRN_SANITIZERS "" CACHE STRING "A value for -fsanitize=, such as address,undefined")

include(GNUInstallDirs)
include(cmake/compiler.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# Each folder may use only those above it.
add_subdirectory(rewriter)
if(FIRN_PROXY)
  add_subdirectory(advisor)
  add_subdirectory(proxy)
  add_subdirectory(cli)
  include(cmake/packaging.cmake)
endif()
if(FIRN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
