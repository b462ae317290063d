add_library(firn_rewriter INTERFACE)
target_include_directories(firn_rewriter INTERFACE ${PROJECT_SOURCE_DIR} include)
