gpuc_test(limits gpuc_run)
add_dependencies(test_limits gpuc)
