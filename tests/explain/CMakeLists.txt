gpuc_test(explain gpuc_run nlohmann_json::nlohmann_json)
add_dependencies(test_explain gpuc)
