gpuc_test(lowering gpuc_compile)
