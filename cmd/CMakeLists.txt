# One shared library fewer to load at every start.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED CONFIG COMPONENTS program_options)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /main\\.cpp$)
add_library(timehist_cmd STATIC ${sources})
target_link_libraries(timehist_cmd PUBLIC timehist_io PRIVATE Boost::program_options spdlog::spdlog TBB::tbb)
target_compile_definitions(timehist_cmd PRIVATE TIMEHIST_VERSION="${PROJECT_VERSION}")

add_executable(timehist main.cpp)
target_link_libraries(timehist PRIVATE timehist_cmd)
