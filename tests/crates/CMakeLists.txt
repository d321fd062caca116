gpuc_test(crates gpuc_test_device)
add_dependencies(test_crates gpuc)
