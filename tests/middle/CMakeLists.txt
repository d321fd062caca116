gpuc_test(middle gpuc_compile)
