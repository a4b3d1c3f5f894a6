option(TIMEHIST_FUZZ "Build the libFuzzer targets, which needs clang" OFF)
if(NOT TIMEHIST_FUZZ)
  return()
endif()

# The readers and the scheduler again, instrumented. Only what they call is added.
file(GLOB_RECURSE read_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/io/read/*.cpp)
file(GLOB called_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/core/*/*.cpp
     ${PROJECT_SOURCE_DIR}/io/base/*.cpp)
list(FILTER called_sources EXCLUDE REGEX "^core/(judge|live|views|why)/|name_forms")
list(TRANSFORM called_sources PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(timehist_fuzzed STATIC ${read_sources} ${called_sources})
set_target_properties(timehist_fuzzed PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(timehist_fuzzed PUBLIC -O1 -gline-tables-only -UNDEBUG -D_GLIBCXX_ASSERTIONS
  -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_link_options(timehist_fuzzed PUBLIC -fsanitize=fuzzer,address,undefined)
target_include_directories(timehist_fuzzed PUBLIC ${PROJECT_SOURCE_DIR})
pkg_check_modules(fuzzed REQUIRED IMPORTED_TARGET libtraceevent libzstd zlib liblzma)
target_link_libraries(timehist_fuzzed PUBLIC PkgConfig::fuzzed fmt::fmt)

add_custom_target(fuzzers)
foreach(parser perf tracedat perfetto text format)
  add_executable(fuzz-${parser} fuzz_${parser}.cpp)
  target_link_libraries(fuzz-${parser} PRIVATE timehist_fuzzed)
  add_dependencies(fuzzers fuzz-${parser})
endforeach()
# For a perf.data that has lost its own. This machine's tracefs would take far longer to read than any input.
target_compile_definitions(fuzz-perf PRIVATE FORMATS_FROM="${PROJECT_BINARY_DIR}/formats.data")
