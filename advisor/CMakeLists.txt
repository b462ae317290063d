find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)

firn_sources(sources *.cpp)
add_library(firn_advisor STATIC ${sources})
target_link_libraries(firn_advisor
  PUBLIC firn_rewriter
  PRIVATE ${CSV_LIBRARY} ZLIB::ZLIB fmt::fmt simdjson::simdjson)
