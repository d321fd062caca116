gpuc_test(lsp gpuc_run nlohmann_json::nlohmann_json)
add_dependencies(test_lsp gpuc)
