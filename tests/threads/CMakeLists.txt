gpuc_test(threads gpuc_compile gpuc_render)
