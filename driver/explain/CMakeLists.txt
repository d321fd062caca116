# The page's own files become the constants of assets.h, and an edit configures again. The page is
# one file, so its modules are joined, each after those that it imports, and share their names.
set(assets "")
function(gpuc_asset name)
  set(joined "")
  foreach(file ${ARGN})
    file(READ web/${file} text)
    string(REGEX REPLACE "\n@?import [^;]*;" "" text "${text}")
    string(REPLACE "\nexport " "\n" text "${text}")
    string(APPEND joined "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS web/${file})
  endforeach()
  set(assets "${assets}const std::string_view ${name} = R\"asset(${joined})asset\";\n" PARENT_SCOPE)
endfunction()
gpuc_asset(kPageHtml page.html)
gpuc_asset(kGraphCss graph.css)
gpuc_asset(kPageCss graph.css views.css page.css)
gpuc_asset(kPageJs dom.js listing.js graph.js lane_marks.js variables.js timeline.js pointing.js
           lanes.js stages.js forgotten.js problems.js views.js page.js)
file(CONFIGURE OUTPUT ${GPUC_GENERATED}/driver/explain/assets.inc CONTENT "@assets@" @ONLY)

gpuc_library(gpuc_explain gpuc_run gpuc_render nlohmann_json::nlohmann_json)
