gpuc_test(capi gpuc::libgpuc Threads::Threads)

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/host host)
gpuc_add_test(host $<TARGET_FILE:gpuc_host>)
set_tests_properties(host PROPERTIES FAIL_REGULAR_EXPRESSION "launch: failed"
  PASS_REGULAR_EXPRESSION "(^|\n)Collatz steps from 1 to 8: 0 1 7 2 5 8 16 3\n")
if(GPUC_LAVAPIPE)
  set_tests_properties(host PROPERTIES ENVIRONMENT VK_ICD_FILENAMES=${GPUC_LAVAPIPE})
endif()
