gpuc_test(files gpuc_compile gpuc_render)
