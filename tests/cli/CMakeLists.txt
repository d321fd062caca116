gpuc_test(cli gpuc_run)
add_dependencies(test_cli gpuc)
