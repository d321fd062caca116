gpuc_test(examples gpuc_test_device)
add_dependencies(test_examples gpuc)
