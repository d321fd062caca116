gpuc_library(gpuc_lsp gpuc_compile)
target_link_libraries(gpuc_lsp PRIVATE nlohmann_json::nlohmann_json)
