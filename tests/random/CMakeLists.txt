gpuc_test(random gpuc_test_device gpuc_render)
target_compile_options(test_random PRIVATE -O1)  # long batches spend time in the model

find_program(GPUC_SPIRV_OPT spirv-opt REQUIRED)
set_source_files_properties(differential_test.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUC_SPIRV_OPT="${GPUC_SPIRV_OPT}")
