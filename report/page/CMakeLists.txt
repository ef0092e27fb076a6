# The pages of `counterflow html` and `diff`, which need no network and no other file.
# Html.cpp and PageKernel.cpp write the profile as JSON between the HTML, CSS and
# scripts of this folder, which draw it in the browser.

cf_add_library(cf_report_page
  USES cf_report_views
  SOURCES
    Html.cpp
    PageCaches.cpp
    PageKernel.cpp)

# Joins files into a variable for PageText.h.in.
function(cf_read_page Variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  foreach(Name IN LISTS ARGN)
    file(READ "${Name}" Part)
    string(APPEND Text "${Part}")
  endforeach()
  set(${Variable} "${Text}" PARENT_SCOPE)
endfunction()
cf_read_page(PageHead head.html)
cf_read_page(PageStyle page.css)
cf_read_page(PageBody body.html)
cf_read_page(CommonScript elements.js numbers.js table.js address.js)
cf_read_page(PageScript panes.js graph.js source.js code.js caches.js kernel.js
  roofline.js timeline.js ranges.js overview.js)
cf_read_page(ComparisonBody comparison.html)
cf_read_page(ComparisonScript comparison.js)
configure_file(PageText.h.in generated/report/page/PageText.h @ONLY)
target_include_directories(cf_report_page PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
