gpuc_test(base)
