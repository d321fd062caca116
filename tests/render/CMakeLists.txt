gpuc_test(render gpuc_render nlohmann_json::nlohmann_json)
