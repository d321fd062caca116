file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gpuc_test_device STATIC ${sources})
gpuc_unite(gpuc_test_device ${sources})
target_link_libraries(gpuc_test_device PUBLIC gpuc_test_support gpuc_run)

# The lavapipe that came with the other dependencies, which the system's loader would not find.
find_file(GPUC_LAVAPIPE NAMES lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json lvp_icd.json
  PATH_SUFFIXES share/vulkan/icd.d)
if(GPUC_LAVAPIPE)
  target_compile_definitions(gpuc_test_device PRIVATE GPUC_LAVAPIPE="${GPUC_LAVAPIPE}")
endif()

set(GPUC_RADV /usr/share/vulkan/icd.d/radeon_icd.${CMAKE_SYSTEM_PROCESSOR}.json CACHE FILEPATH
  "The manifest of Mesa's driver for AMD, whose compiler the tests use if it is there")
target_compile_definitions(gpuc_test_device PRIVATE GPUC_RADV="${GPUC_RADV}")
