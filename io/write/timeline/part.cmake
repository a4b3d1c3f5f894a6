find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED)
target_link_libraries(timehist_io PRIVATE ZLIB::ZLIB nlohmann_json::nlohmann_json Threads::Threads)

# The page's modules become one script, each after those that it imports.
set(page ${CMAKE_CURRENT_LIST_DIR}/page)
set(page_script "")
foreach(module dom format data turns marks search state address cursor bins pixels sheet work lanes overview missing
    describe hits tooltip selection incidents latency panel pointer keys main)
  file(READ ${page}/${module}.js text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  string(APPEND page_script "${text}")
endforeach()
file(READ ${page}/page.html page_markup)
file(READ ${page}/page.css page_style)

file(GLOB page_files ${page}/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
file(CONFIGURE OUTPUT generated/page_assets.inc @ONLY CONTENT [=[
constexpr std::string_view page_markup = R"asset(@page_markup@)asset";
constexpr std::string_view page_style = R"asset(@page_style@)asset";
constexpr std::string_view page_script = R"asset(@page_script@)asset";
]=])
set_property(SOURCE ${CMAKE_CURRENT_LIST_DIR}/page.cpp APPEND PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
