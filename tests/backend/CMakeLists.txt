gpuc_test(backend gpuc_test_device nlohmann_json::nlohmann_json)

# The judges of the C header, and someone else's optimiser.
find_program(GPUC_SPIRV_OPT spirv-opt REQUIRED)
target_compile_definitions(test_backend PRIVATE
  GPUC_SPIRV_OPT="${GPUC_SPIRV_OPT}"
  GPUC_CC="${CMAKE_C_COMPILER}" GPUC_CXX="${CMAKE_CXX_COMPILER}")
