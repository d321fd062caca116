gpuc_library(gpuc_base FOLDER base fmt::fmt)
gpuc_library(gpuc_syntax FOLDER syntax gpuc_base)
gpuc_library(gpuc_crates FOLDER crates gpuc_syntax)
gpuc_library(gpuc_types FOLDER types gpuc_base)
gpuc_library(gpuc_values FOLDER values gpuc_types)
gpuc_library(gpuc_resolve FOLDER resolve gpuc_syntax gpuc_values)
gpuc_library(gpuc_items FOLDER items gpuc_resolve)
gpuc_library(gpuc_infer FOLDER infer gpuc_types)
gpuc_library(gpuc_traits FOLDER traits gpuc_items gpuc_infer)
gpuc_library(gpuc_typed FOLDER typed gpuc_resolve)
gpuc_library(gpuc_patterns FOLDER patterns gpuc_typed)
gpuc_library(gpuc_check FOLDER check gpuc_traits gpuc_patterns)
gpuc_library(gpuc_interface FOLDER interface gpuc_patterns)

add_library(gpuc_frontend INTERFACE)
target_link_libraries(gpuc_frontend INTERFACE gpuc_crates gpuc_check gpuc_interface)

# Only toml++'s headers are used, whichever way its package was built.
target_include_directories(gpuc_crates SYSTEM PRIVATE
  $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)

find_package(BISON 3.8 REQUIRED)
find_program(GPUC_RE2C re2c REQUIRED)
set(syntax ${GPUC_GENERATED}/frontend/syntax)
file(MAKE_DIRECTORY ${syntax})
bison_target(grammar syntax/grammar.y ${syntax}/grammar.cpp DEFINES_FILE ${syntax}/grammar.h)
add_custom_command(
  OUTPUT ${syntax}/lexer.cpp
  COMMAND ${GPUC_RE2C} --utf8 --no-generation-date -o ${syntax}/lexer.cpp
          ${CMAKE_CURRENT_SOURCE_DIR}/syntax/lexer.re
  DEPENDS syntax/lexer.re
  VERBATIM)
target_sources(gpuc_syntax PRIVATE ${BISON_grammar_OUTPUTS} ${syntax}/lexer.cpp)

# A build for another system imports this program from a native one.
if(NOT TARGET gpuc_embed)
  add_executable(gpuc_embed ${PROJECT_SOURCE_DIR}/stdlib/embed.cpp)
  target_link_libraries(gpuc_embed PRIVATE gpuc_syntax)
endif()
file(MAKE_DIRECTORY ${GPUC_GENERATED}/stdlib)
file(GLOB stdlib CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/stdlib/*.gpu)
add_custom_command(
  OUTPUT ${GPUC_GENERATED}/stdlib/files.inc
  COMMAND gpuc_embed ${GPUC_GENERATED}/stdlib/files.inc ${stdlib}
  DEPENDS ${stdlib} gpuc_embed
  VERBATIM)
target_sources(gpuc_resolve PRIVATE ${GPUC_GENERATED}/stdlib/files.inc)
