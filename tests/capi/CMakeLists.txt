gpuc_test(capi gpuc::libgpuc Threads::Threads)

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/host host)
add_test(NAME host COMMAND gpuc_host)
set_tests_properties(host PROPERTIES PASS_REGULAR_EXPRESSION "^Collatz steps from 1 to 8: 0 1 7 2 5 8 16 3\n$")
if(GPUC_LAVAPIPE)
  set_tests_properties(host PROPERTIES ENVIRONMENT VK_ICD_FILENAMES=${GPUC_LAVAPIPE})
endif()
