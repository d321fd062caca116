# Other people's libraries, built from source for WebAssembly. Each is compiled as a few large files,
# which takes a fraction of the time, and only the parts that gpuc calls are compiled at all.

# unite(TARGET BATCH [NAME...]) compiles BATCH sources at a time. Each NAME is private to several of
# them, and is made different in each.
function(unite target batch)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${batch} UNITY_BUILD_UNIQUE_ID SOURCE_ID)
  target_compile_options(${target} PRIVATE -w "-DJOINED(a,b)=a##b" "-DOWN(a,b)=JOINED(a,b)")
  foreach(name ${ARGN})
    target_compile_options(${target} PRIVATE "-D${name}=OWN(${name},SOURCE_ID)")
  endforeach()
endfunction()

# leave_out(TARGET PATTERN...) drops the sources whose names begin so.
function(leave_out target)
  get_target_property(sources ${target} SOURCES)
  list(JOIN ARGN "|" patterns)
  list(FILTER sources EXCLUDE REGEX "(^|/)(${patterns})[^/]*\\.cpp$")
  set_target_properties(${target} PROPERTIES SOURCES "${sources}")
endfunction()

block()
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  # These two throw nothing.
  set(CMAKE_CXX_FLAGS_RELEASE "-Oz -DNDEBUG")
  set(SPIRV_SKIP_EXECUTABLES ON)
  set(SPIRV_WERROR OFF)
  set(SPIRV_ALLOW_TIMERS OFF)
  set(SKIP_SPIRV_TOOLS_INSTALL ON)
  add_subdirectory(${GPUC_SOURCES}/spirv-headers spirv-headers EXCLUDE_FROM_ALL SYSTEM)
  add_subdirectory(${GPUC_SOURCES}/spirv-tools spirv-tools EXCLUDE_FROM_ALL SYSTEM)

  set(BUILD_EXTERNAL OFF)
  set(ENABLE_HLSL OFF)
  set(ENABLE_OPT OFF)
  set(ENABLE_PCH OFF)
  set(ENABLE_SPVREMAPPER OFF)
  add_subdirectory(${GPUC_SOURCES}/glslang glslang EXCLUDE_FROM_ALL SYSTEM)
endblock()

unite(SPIRV-Tools-static 40 GetArrayLength)
leave_out(SPIRV-Tools-static spirv_fuzzer_)
set_source_files_properties(${GPUC_SOURCES}/spirv-tools/source/opcode.cpp
  TARGET_DIRECTORY SPIRV-Tools-static PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# SPIRV-Tools 2025.1 holds every entry point to the rules for a mesh shader's indices, and so would
# refuse a file that has a fragment shader too. This copy asks only those that use the indices.
file(READ ${GPUC_SOURCES}/spirv-tools/source/val/validate_builtins.cpp text)
set(line "uint64_t maxOutputPrimitives = _.GetOutputPrimitivesEXT(entry_point);")
string(REPLACE "${line}" "${line}
      bool is_used = false;
      for (const auto& each : _.entry_point_descriptions(entry_point))
        for (const uint32_t id : each.interfaces) is_used |= id == inst.id();
      if (!is_used) continue;" text "${text}")
file(CONFIGURE OUTPUT mended_builtins.cpp CONTENT "@text@" @ONLY)
leave_out(SPIRV-Tools-static validate_builtins)
target_sources(SPIRV-Tools-static PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/mended_builtins.cpp)

# If backend/optimizer/module takes up one of these passes, the linker names what is missing.
leave_out(SPIRV-Tools-opt
  amd_ analyze_live code_sink combine_ control_dep convert_to copy_prop dataflow dead_insert
  dead_variable desc_sroa eliminate_dead_[cimo] fix_ flatten fold_spec freeze graphics_ inline_opaque
  inter invocation_ licm loop_dep loop_f loop_p loop_u modify_ opextinst private_ reduce_ register_
  relax_ remove_ replace_ set_spec spread_ ssa_ strength_ strip_non struct_packing switch_ trim_
  unify_ upgrade_ workaround wrap_)
unite(SPIRV-Tools-opt 30
  kDebugDeclareOperandVariableIndex kDebugFunctionOperandFunctionIndex
  kDebugValueOperandExpressionIndex kEntryPointExecutionModelInIdx kEntryPointFunctionIdInIdx
  kExtInstInstructionInIdx kExtInstOpInIdx kExtInstSetIdInIdx kExtInstSetInIdx
  kExtractCompositeIdInIdx kInsertCompositeIdInIdx kInsertObjectIdInIdx
  kLoopMergeContinueBlockIdInIdx kSelectionMergeMergeBlockIdInIdx kStoreValIdInIdx
  kTypePointerStorageClassInIdx kTypePointerTypeIdInIdx HasFloatingPoint)

unite(glslang 25)
target_compile_definitions(glslang PRIVATE SPV_ENABLE_UTILITY_CODE)

# The build scripts of these two spend longer on probing the system than the sources take to compile.
file(GLOB zlib_sources ${GPUC_SOURCES}/zlib/*.c)
file(GLOB png_sources ${GPUC_SOURCES}/libpng1.6/png*.c)
list(FILTER zlib_sources EXCLUDE REGEX "/(gz|infback)[a-z]*\\.c$")
list(FILTER png_sources EXCLUDE REGEX "/pngtest\\.c$")
configure_file(${GPUC_SOURCES}/libpng1.6/scripts/pnglibconf.h.prebuilt png/pnglibconf.h COPYONLY)
add_library(png STATIC ${zlib_sources} ${png_sources})
target_include_directories(png SYSTEM PUBLIC
  ${GPUC_SOURCES}/zlib ${GPUC_SOURCES}/libpng1.6 ${CMAKE_CURRENT_BINARY_DIR}/png)
add_library(PNG::PNG ALIAS png)

# The native build's headers serve for the rest. Those of the libraries above must stay out of sight.
set(headers ${CMAKE_CURRENT_BINARY_DIR}/headers)
file(MAKE_DIRECTORY ${headers})
foreach(folder CLI fmt nlohmann toml++ vk_video vulkan)
  file(CREATE_LINK ${GPUC_HEADERS}/${folder} ${headers}/${folder} SYMBOLIC)
endforeach()
foreach(header __config charconv)
  file(CREATE_LINK ${CMAKE_CURRENT_LIST_DIR}/include/${header} ${headers}/${header} SYMBOLIC)
endforeach()
foreach(target CLI11::CLI11 nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${headers})
endforeach()
add_library(fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt.cpp)
target_include_directories(fmt SYSTEM PUBLIC ${headers})
target_compile_features(fmt PUBLIC cxx_std_20)
add_library(fmt::fmt ALIAS fmt)

# gpuc's own build files then find each package already there.
foreach(package cli11 fmt nlohmann_json png spirv-headers spirv-tools spirv-tools-opt tomlplusplus)
  file(TOUCH ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${package}-config.cmake)
endforeach()
set(PNG_LIBRARY png)
set(GPUC_VULKAN_INCLUDE ${headers})
