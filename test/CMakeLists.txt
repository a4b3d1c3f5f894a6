set(TIMEHIST_TEST_FILES "." CACHE STRING "Build only the test files whose path matches this regular expression")

find_package(Catch2 REQUIRED)
find_package(Boost REQUIRED COMPONENTS program_options)
find_package(ZLIB REQUIRED)
pkg_check_modules(TEST_ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(TEST_VTERM REQUIRED IMPORTED_TARGET vterm)

# The simulator and the writers also make the large benchmark inputs, so they keep the build's optimisation.
file(GLOB_RECURSE support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(timehist_test_support STATIC ${support_sources})
target_include_directories(timehist_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(timehist_test_support PUBLIC fmt::fmt ZLIB::ZLIB PkgConfig::TEST_ZSTD PkgConfig::TEST_VTERM util)
set_source_files_properties(support/files.cpp PROPERTIES COMPILE_DEFINITIONS
  "TIMEHIST_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";TIMEHIST_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")

add_executable(timehist-simulate simulate/main.cpp)
target_link_libraries(timehist-simulate PRIVATE timehist_test_support Boost::program_options)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} core/*.cpp io/*.cpp cmd/*.cpp
     simulate/*_test.cpp)
list(FILTER test_sources INCLUDE REGEX "${TIMEHIST_TEST_FILES}")
add_executable(timehist-tests main.cpp ${test_sources})
target_compile_options(timehist-tests PRIVATE -O0) # test cases take far longer to optimise than to run
target_compile_definitions(timehist-tests PRIVATE TIMEHIST_CATCH_VERSION=${Catch2_VERSION_MAJOR})
target_link_libraries(timehist-tests PRIVATE timehist_cmd timehist_test_support Catch2::Catch2)
add_dependencies(timehist-tests timehist completion-bash completion-zsh completion-fish)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Each test case is a CTest test of its own, so that they run in parallel.
set(skip_status 4) # Catch2 version 3 sets this one, whatever it is told.
include(Catch)
set(properties TIMEOUT 300 SKIP_RETURN_CODE ${skip_status} ENVIRONMENT TIMEHIST_TEST_SKIP_STATUS=${skip_status})
catch_discover_tests(timehist-tests TEST_SPEC "~[alone]" PROPERTIES ${properties})
# These record the whole machine, and what another test does meanwhile would change the result.
catch_discover_tests(timehist-tests TEST_SPEC "[alone]" PROPERTIES ${properties} RUN_SERIAL TRUE)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
