gpuc_test(explain gpuc_run)
add_dependencies(test_explain gpuc)
