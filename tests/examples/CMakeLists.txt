gpuc_test(examples gpuc_test_device)
