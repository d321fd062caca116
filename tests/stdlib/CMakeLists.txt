gpuc_test(stdlib gpuc_test_device gpuc_render)

# The judge of the tables of numbers.
find_program(GPUC_RUSTC rustc)
target_compile_definitions(test_stdlib PRIVATE GPUC_RUSTC="$<$<BOOL:${GPUC_RUSTC}>:${GPUC_RUSTC}>")
