find_package(GTest REQUIRED)

# One test program per library, from the files in unit/<name>/.
function(firn_unit_tests name)
  firn_sources(sources unit/${name}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${name}_tests ${sources})
  # Optimising test bodies costs more time than it saves.
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE firn_${name} GTest::gtest_main GTest::gmock)
  add_test(NAME ${name} COMMAND ${name}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

firn_unit_tests(rewriter)
if(FIRN_PROXY)
  firn_unit_tests(advisor)
  firn_unit_tests(proxy)
endif()

if(FIRN_SANITIZERS)
  target_compile_definitions(rewriter_tests PRIVATE FIRN_SANITIZED)
else()
  find_package(benchmark REQUIRED)
  add_executable(rewriter_bench bench/stages.cpp)
  target_link_libraries(rewriter_bench PRIVATE firn_rewriter benchmark::benchmark)
endif()

if(FIRN_SANITIZERS MATCHES fuzzer)
  add_executable(rewriter_fuzzer fuzz/rewrite.cpp)
  target_link_options(rewriter_fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_libraries(rewriter_fuzzer PRIVATE firn_rewriter)
else()
  # Compiled all the same, so that the compiler and the linter keep it honest.
  add_library(rewriter_fuzzer OBJECT fuzz/rewrite.cpp)
  target_link_libraries(rewriter_fuzzer PRIVATE firn_rewriter)
endif()
