gpuc_test(amd gpuc_test_device)
add_dependencies(test_amd gpuc)
