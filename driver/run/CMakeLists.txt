gpuc_library(gpuc_run gpuc_compile Threads::Threads)
set_source_files_properties(load.cpp PROPERTIES COMPILE_DEFINITIONS "GPUC_GLSLANG=\"${GPUC_GLSLANG}\"")
