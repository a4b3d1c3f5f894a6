# As archives, so that a command that draws no screen has nothing more to load at its start.
find_library(ncurses_archive libncursesw.a REQUIRED)
find_library(tinfo_archive libtinfo.a REQUIRED)
target_link_libraries(timehist_io PRIVATE ${ncurses_archive} ${tinfo_archive} ${CMAKE_DL_LIBS})
# The macros of ncurses' headers must not reach other files.
set_source_files_properties(screen/screen.cpp screen/terminfo.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
