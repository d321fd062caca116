gpuc_test(course gpuc_run)
add_dependencies(test_course gpuc)
