gpuc_test(cli gpuc_run)
target_compile_definitions(test_cli PRIVATE GPUC_C_COMPILER="${CMAKE_C_COMPILER}")
add_dependencies(test_cli gpuc)
