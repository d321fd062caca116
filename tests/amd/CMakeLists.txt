gpuc_test(amd gpuc_test_device)
