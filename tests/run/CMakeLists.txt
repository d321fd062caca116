gpuc_test(run gpuc_test_device)
add_dependencies(test_run gpuc)
