# SPIRV-Tools names its target after the way it was built.
if(TARGET SPIRV-Tools-static)
  set(spirv_tools SPIRV-Tools-static)
else()
  set(spirv_tools SPIRV-Tools)
endif()

gpuc_library(gpuc_backend gpuc_middle SPIRV-Headers::SPIRV-Headers ${spirv_tools})
