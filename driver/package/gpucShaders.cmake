# gpuc_add_shaders(<target> SOURCES <file>... [OUTPUT_DIRECTORY <dir>] [C_HEADER] [OPTIONS <flag>...])
#
# A source may be a crate's folder or its Cargo.toml, whose output is named after the folder.
#
# Creates <target>, built by default, which compiles each source to a .spv file, or with C_HEADER to
# a .h file. A source below the current source directory keeps its relative path in the output
# directory, which is <target> in the current binary directory unless given. The target's properties
# GPUC_OUTPUTS and GPUC_OUTPUT_DIRECTORY tell where the files are. OPTIONS and OUTPUT_DIRECTORY may
# hold generator expressions.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.25)

function(gpuc_add_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg C_HEADER OUTPUT_DIRECTORY "SOURCES;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "usage: gpuc_add_shaders(<target> SOURCES <file>... "
      "[OUTPUT_DIRECTORY <dir>] [C_HEADER] [OPTIONS <flag>...])")
  endif()
  if(NOT arg_OUTPUT_DIRECTORY)
    set(arg_OUTPUT_DIRECTORY ${target})
  endif()
  cmake_path(ABSOLUTE_PATH arg_OUTPUT_DIRECTORY BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} NORMALIZE)
  set(extension .spv)
  if(arg_C_HEADER)
    set(extension .h)
    list(APPEND arg_OPTIONS --emit c-header)
  endif()
  # A generator expression may give several flags or none, so the flags stay one list until then.
  string(REPLACE "\\;" ";" options "${arg_OPTIONS}")
  if(arg_SOURCES MATCHES "\\$<")
    message(FATAL_ERROR "gpuc_add_shaders: an output is named after its source, so SOURCES "
      "cannot hold a generator expression")
  endif()

  set(sources)
  set(outputs)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    if(IS_DIRECTORY ${source})
      cmake_path(APPEND source Cargo.toml)
    endif()
    list(APPEND sources ${source})
    string(REGEX REPLACE "/Cargo\\.toml$" ".crate" named_after ${source})
    cmake_path(RELATIVE_PATH named_after OUTPUT_VARIABLE name)
    if(name MATCHES "^\\.\\./")
      cmake_path(GET named_after FILENAME name)
    endif()
    cmake_path(REPLACE_EXTENSION name LAST_ONLY ${extension})
    cmake_path(APPEND arg_OUTPUT_DIRECTORY ${name} OUTPUT_VARIABLE output)
    if(output IN_LIST outputs)
      message(FATAL_ERROR "gpuc_add_shaders: two sources of ${target} would both be ${output}")
    endif()
    cmake_path(GET output PARENT_PATH folder)
    add_custom_command(OUTPUT ${output}
      COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
      COMMAND gpuc::gpuc build "${source};-o;${output};--depfile;${output}.d;${options}"
      DEPENDS ${source} gpuc::gpuc
      DEPFILE ${output}.d
      COMMENT "Compiling shader ${name}"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND outputs ${output})
  endforeach()

  add_custom_target(${target} ALL DEPENDS ${outputs} SOURCES ${sources})
  set_target_properties(${target} PROPERTIES
    GPUC_OUTPUTS "${outputs}" GPUC_OUTPUT_DIRECTORY ${arg_OUTPUT_DIRECTORY})
endfunction()

# gpuc_add_tests(<name> SOURCES <file>... [OPTIONS <flag>...])
#
# Adds a test to CTest for each source, which runs its #[test] functions by `gpuc test`. It is called
# <name>/<the source as it is given>, and has the label <name>.
function(gpuc_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "usage: gpuc_add_tests(<name> SOURCES <file>... [OPTIONS <flag>...])")
  endif()
  string(REPLACE "\\;" ";" options "${arg_OPTIONS}")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE OUTPUT_VARIABLE path)
    add_test(NAME ${name}/${source} COMMAND gpuc::gpuc test "${path};${options}" COMMAND_EXPAND_LISTS)
    set_tests_properties(${name}/${source} PROPERTIES LABELS ${name})
  endforeach()
endfunction()

cmake_policy(POP)
