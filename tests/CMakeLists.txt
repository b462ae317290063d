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
