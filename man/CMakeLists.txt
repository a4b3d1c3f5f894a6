find_program(SCDOC scdoc REQUIRED)
find_program(GZIP gzip REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.1.scd)
foreach(source IN LISTS sources)
  get_filename_component(page ${source} NAME_WLE)
  set(page ${CMAKE_CURRENT_BINARY_DIR}/${page})
  add_custom_command(OUTPUT ${page} ${page}.gz DEPENDS ${source}
                     COMMAND ${SCDOC} < ${source} > ${page} COMMAND ${GZIP} -9nkf ${page})
  list(APPEND pages ${page}.gz)
endforeach()
add_custom_target(man ALL DEPENDS ${pages})
install(FILES ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
