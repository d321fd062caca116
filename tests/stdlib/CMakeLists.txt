gpuc_test(stdlib gpuc_test_device gpuc_render)

# The judge of the tables of numbers.
find_program(GPUC_RUSTC rustc)
target_compile_definitions(test_stdlib PRIVATE GPUC_RUSTC="$<$<BOOL:${GPUC_RUSTC}>:${GPUC_RUSTC}>")

# lavapipe would spend most of the test's time optimising shaders that run for a millisecond.
set_tests_properties(stdlib PROPERTIES ENVIRONMENT GALLIVM_PERF=nopt)
