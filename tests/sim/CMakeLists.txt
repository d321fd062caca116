gpuc_test(sim gpuc_test_device)
