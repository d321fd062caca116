gpuc_library(gpuc_base FOLDER base fmt::fmt)
gpuc_library(gpuc_frontend gpuc_base)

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
target_sources(gpuc_frontend PRIVATE ${BISON_grammar_OUTPUTS} ${syntax}/lexer.cpp)

add_executable(gpuc_embed ${PROJECT_SOURCE_DIR}/stdlib/embed.cpp)
file(MAKE_DIRECTORY ${GPUC_GENERATED}/stdlib)
file(GLOB stdlib CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/stdlib/*.gpu)
add_custom_command(
  OUTPUT ${GPUC_GENERATED}/stdlib/files.inc
  COMMAND gpuc_embed ${GPUC_GENERATED}/stdlib/files.inc ${stdlib}
  DEPENDS ${stdlib} gpuc_embed
  VERBATIM)
target_sources(gpuc_frontend PRIVATE ${GPUC_GENERATED}/stdlib/files.inc)
