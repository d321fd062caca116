gpuc_test(compare gpuc_test_device)
add_dependencies(test_compare gpuc)
