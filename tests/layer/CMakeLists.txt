gpuc_test(layer gpuc_test_device)

add_executable(gpuc_misuse misuse.c)
target_include_directories(gpuc_misuse SYSTEM PRIVATE ${GPUC_VULKAN_INCLUDE})
target_link_libraries(gpuc_misuse PRIVATE ${GPUC_VULKAN_LOADER})
set_target_properties(gpuc_misuse PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(test_layer gpuc_misuse)
