gpuc_test(coverage gpuc_render)
target_sources(test_coverage PRIVATE ../stdlib/catalogue.cpp)

# It reads the ledgers of all the other suites, so asking for it runs them.
set_tests_properties(coverage PROPERTIES FIXTURES_SETUP "" FIXTURES_REQUIRED ledgers)
