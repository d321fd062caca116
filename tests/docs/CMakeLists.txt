gpuc_test(docs gpuc_run)
add_dependencies(test_docs gpuc)
