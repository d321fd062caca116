# What driver/host is to Linux, this folder is to WebAssembly. glslang and the optimiser are programs
# of their own, and link only `system`, which the C library needs before it is searched itself.
add_library(gpuc_web_system OBJECT system/ask.cpp system/calls.cpp)
target_include_directories(gpuc_web_system PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_features(gpuc_web_system PUBLIC cxx_std_20)
set_target_properties(gpuc_web_system PROPERTIES POSITION_INDEPENDENT_CODE OFF)
get_target_property(sources gpuc_web_system SOURCES)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_property(GLOBAL APPEND PROPERTY GPUC_ROOM_SOURCES ${sources})

gpuc_library(gpuc_web_host gpuc_base)
target_link_libraries(gpuc_base INTERFACE gpuc_web_host)
