gpuc_library(gpuc_stats gpuc_run)
target_link_libraries(gpuc_stats PRIVATE nlohmann_json::nlohmann_json)
