# Built with the tests so that it stays whole, but only `./x bench` runs it.
find_program(GPUC_GLSLC glslc)
find_program(GPUC_SPIRV_OPT spirv-opt)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(gpuc_bench ${sources})
gpuc_unite(gpuc_bench ${sources})
target_link_libraries(gpuc_bench PRIVATE gpuc_test_device gpuc_compare)
target_compile_definitions(gpuc_bench PRIVATE
  GPUC_GLSLC="${GPUC_GLSLC}" GPUC_SPIRV_OPT="${GPUC_SPIRV_OPT}")
set_target_properties(gpuc_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(gpuc_bench gpuc)
