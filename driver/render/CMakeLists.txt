gpuc_library(gpuc_render gpuc_base)
target_link_libraries(gpuc_render PRIVATE nlohmann_json::nlohmann_json)
