gpuc_test(unit_tests gpuc_test_device)
add_dependencies(test_unit_tests gpuc)
