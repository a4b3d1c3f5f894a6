pkg_check_modules(traceevent REQUIRED IMPORTED_TARGET libtraceevent)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(timehist_io STATIC ${sources})
target_link_libraries(timehist_io PUBLIC timehist_core PkgConfig::traceevent PkgConfig::zstd PkgConfig::utf8proc Threads::Threads)

# A folder that needs more, such as a library of its own, says so beside its code.
file(GLOB_RECURSE parts CONFIGURE_DEPENDS part.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
