find_package(tsl-robin-map REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(timehist_core STATIC ${sources})
target_include_directories(timehist_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(timehist_core PUBLIC fmt::fmt tsl::robin_map)
