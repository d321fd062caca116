gpuc_test(stages gpuc_test_device nlohmann_json::nlohmann_json)
target_include_directories(test_stages SYSTEM PRIVATE ${GPUC_VULKAN_INCLUDE})
add_dependencies(test_stages gpuc)
