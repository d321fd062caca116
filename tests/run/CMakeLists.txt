gpuc_test(run gpuc_test_device)
