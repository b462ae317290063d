find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(yaml-cpp REQUIRED)

firn_sources(sources *.cpp)
add_executable(firn ${sources})
target_compile_definitions(firn PRIVATE FIRN_VERSION="${PROJECT_VERSION}")
target_link_libraries(firn
  PRIVATE firn_proxy firn_advisor firn_rewriter CLI11::CLI11 fmt::fmt simdjson::simdjson yaml-cpp)
target_link_options(firn PRIVATE LINKER:-z,relro,-z,now)

# A statement takes well over a hundred small allocations, which tcmalloc serves faster than glibc, jemalloc
# or mimalloc. The sanitizers bring their own allocator.
if(NOT FIRN_SANITIZERS)
  find_library(TCMALLOC_LIBRARY tcmalloc_minimal REQUIRED)
  target_link_libraries(firn PRIVATE ${TCMALLOC_LIBRARY})
endif()
