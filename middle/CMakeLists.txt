gpuc_library(gpuc_thir FOLDER thir gpuc_interface)
gpuc_library(gpuc_instantiate FOLDER instantiate gpuc_thir gpuc_check)
gpuc_library(gpuc_eval FOLDER eval gpuc_instantiate)
gpuc_library(gpuc_mir FOLDER mir gpuc_thir)
gpuc_library(gpuc_build FOLDER build gpuc_mir)
gpuc_library(gpuc_references FOLDER references gpuc_mir)
gpuc_library(gpuc_analysis FOLDER analysis gpuc_mir)
gpuc_library(gpuc_passes FOLDER passes gpuc_analysis)
gpuc_library(gpuc_panics FOLDER panics gpuc_passes)
gpuc_library(gpuc_checks FOLDER checks gpuc_passes)

add_library(gpuc_middle INTERFACE)
target_link_libraries(gpuc_middle INTERFACE
  gpuc_eval gpuc_build gpuc_references gpuc_panics gpuc_checks)
