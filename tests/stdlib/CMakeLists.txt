gpuc_test(stdlib gpuc_test_device gpuc_render)

# lavapipe would spend most of the test's time optimising shaders that run for a millisecond.
set_tests_properties(stdlib PROPERTIES ENVIRONMENT GALLIVM_PERF=nopt)
