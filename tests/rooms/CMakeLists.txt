gpuc_test(rooms)

# One line for each room, in order: its target, its folder, the rooms that it links and its objects.
set(lines "")
get_property(rooms GLOBAL PROPERTY GPUC_ROOMS)
foreach(room ${rooms})
  get_target_property(folder ${room} GPUC_FOLDER)
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
  string(APPEND lines
    "${room}\t${folder}\t$<TARGET_PROPERTY:${room},GPUC_USES>\t$<TARGET_OBJECTS:${room}>\n")
  add_dependencies(test_rooms ${room})
endforeach()
file(GENERATE OUTPUT rooms.tsv CONTENT "${lines}")
target_compile_definitions(test_rooms PRIVATE
  GPUC_NM="${CMAKE_NM}" GPUC_ROOMS="${CMAKE_CURRENT_BINARY_DIR}/rooms.tsv")
