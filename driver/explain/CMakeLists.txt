# The page's own files become the constants of assets.h, and an edit configures again.
set(assets "")
foreach(asset PageHtml:page.html PageCss:page.css GraphCss:graph.css PageJs:page.js)
  string(REGEX MATCH "(.*):(.*)" matched ${asset})
  file(READ web/${CMAKE_MATCH_2} text)
  string(APPEND assets "const std::string_view k${CMAKE_MATCH_1} = R\"asset(${text})asset\";\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS web/${CMAKE_MATCH_2})
endforeach()
file(CONFIGURE OUTPUT ${GPUC_GENERATED}/driver/explain/assets.inc CONTENT "@assets@" @ONLY)

gpuc_library(gpuc_explain gpuc_run gpuc_render nlohmann_json::nlohmann_json)
