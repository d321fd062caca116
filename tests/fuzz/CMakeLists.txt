# A libFuzzer program, fuzz_NAME, of NAME*.cpp. Without GPUC_FUZZ it is only compiled.
function(gpuc_fuzzer name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}*.cpp)
  if(GPUC_FUZZ)
    add_executable(fuzz_${name} ${sources})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    # The optimiser's module finds the sanitizers in the program.
    set_target_properties(fuzz_${name} PROPERTIES
      ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  else()
    add_library(fuzz_${name} OBJECT ${sources})
  endif()
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
endfunction()

gpuc_fuzzer(source gpuc_compile gpuc_render)
gpuc_fuzzer(spirv gpuc_run)
gpuc_fuzzer(data gpuc_run)
