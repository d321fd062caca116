gpuc_test(package gpuc_run)
set_source_files_properties(package_test.cpp PROPERTIES COMPILE_DEFINITIONS
  "GPUC_CMAKE=\"${CMAKE_COMMAND}\";GPUC_CPACK=\"${CMAKE_CPACK_COMMAND}\";GPUC_CMAKE_CACHE=\"${CMAKE_CURRENT_BINARY_DIR}/cache.cmake\"")

# What the projects that the test configures need to find the same tools and packages.
file(CONFIGURE OUTPUT cache.cmake @ONLY CONTENT [[
set(CMAKE_GENERATOR "@CMAKE_GENERATOR@" CACHE INTERNAL "")
set(CMAKE_MAKE_PROGRAM "@CMAKE_MAKE_PROGRAM@" CACHE FILEPATH "")
set(CMAKE_C_COMPILER "@CMAKE_C_COMPILER@" CACHE FILEPATH "")
set(CMAKE_CXX_COMPILER "@CMAKE_CXX_COMPILER@" CACHE FILEPATH "")
set(CMAKE_PREFIX_PATH "@CMAKE_PREFIX_PATH@" CACHE PATH "")
]])
set_tests_properties(package PROPERTIES COST 1000)
