gpuc_test(syntax)
