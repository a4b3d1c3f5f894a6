# Symbol tables need only the part of elfutils that reads ELF, which loads faster than libdw.
pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf)
target_link_libraries(timehist_io PRIVATE PkgConfig::elf)
