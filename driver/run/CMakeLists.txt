# Archives where there are any, so that the start of every `gpuc build` does not pay for these.
set(ZLIB_USE_STATIC_LIBS ON)
find_library(PNG_LIBRARY NAMES libpng16.a png16 png REQUIRED)
find_package(PNG REQUIRED)

gpuc_library(gpuc_run gpuc_sim gpuc_vulkan gpuc_compile gpuc_render PNG::PNG)
target_link_libraries(gpuc_run PRIVATE nlohmann_json::nlohmann_json)
