gpuc_library(gpuc_command gpuc_base)
