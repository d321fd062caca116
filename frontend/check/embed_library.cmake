# Writes the FILES of the standard library to OUTPUT as the rows of a C++ table.
set(rows "")
foreach(path IN LISTS FILES)
  file(READ ${path} text)
  cmake_path(GET path FILENAME name)
  string(APPEND rows "{\"stdlib/${name}\"sv, R\"gpu(${text})gpu\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "${rows}")
