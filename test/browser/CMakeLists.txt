find_program(TIMEHIST_NODE node)
find_program(TIMEHIST_CHROMIUM NAMES chromium chromium-browser google-chrome)

if(NOT TIMEHIST_NODE OR NOT TIMEHIST_CHROMIUM)
  add_test(NAME browser COMMAND ${CMAKE_COMMAND} -E echo "skipped: the browser tests need node and chromium")
else()
  add_test(NAME browser COMMAND ${TIMEHIST_NODE} page.test.js WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(browser PROPERTIES TIMEOUT 600
    ENVIRONMENT "CHROMIUM=${TIMEHIST_CHROMIUM};TIMEHIST_BUILD=${PROJECT_BINARY_DIR}")
endif()
set_tests_properties(browser PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: the browser tests need")
