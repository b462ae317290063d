find_package(Boost 1.81 REQUIRED COMPONENTS url)
find_package(OpenSSL 3 REQUIRED)
find_package(PostgreSQL 14 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
# Its CMake package would also ask for an HTTP server and client, which firn does not use.
find_library(PROMETHEUS_LIBRARY prometheus-cpp-core REQUIRED)
find_library(JWT_LIBRARY jwt REQUIRED)
find_library(DEFLATE_LIBRARY deflate REQUIRED)

firn_sources(sources *.cpp)
add_library(firn_proxy STATIC ${sources})
target_include_directories(firn_proxy PUBLIC ${PROJECT_SOURCE_DIR})
# A statement makes a thousand calls into shared libraries, which the program binds at start anyway.
target_compile_options(firn_proxy PRIVATE -fno-plt)
target_link_libraries(firn_proxy
  PUBLIC firn_advisor firn_rewriter
  PRIVATE Boost::url OpenSSL::SSL PkgConfig::xxhash PostgreSQL::PostgreSQL SQLite::SQLite3 Threads::Threads
          ZLIB::ZLIB fmt::fmt simdjson::simdjson spdlog::spdlog yaml-cpp
          ${DEFLATE_LIBRARY} ${JWT_LIBRARY} ${PROMETHEUS_LIBRARY})
