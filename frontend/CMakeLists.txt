gpuc_library(gpuc_frontend fmt::fmt)
