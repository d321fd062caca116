/* gpuc as a library: .gpu text in memory to SPIR-V words, diagnostics and reflection.
 *
 * Any number of threads may compile at once. Nothing here prints, exits or throws, nor reads a file
 * without GPUC_READ_FILES. Later versions only add functions, flags, and fields at the ends of
 * structs. */
#ifndef GPUC_H
#define GPUC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using): this is C */

#define GPUC_API __attribute__((visibility("default")))

/* The exit statuses of the `gpuc` program. */
typedef enum gpuc_status {
  GPUC_OK = 0,
  GPUC_REJECTED = 1,
  GPUC_BAD_ARGUMENT = 2,
  /* A fault of gpuc's own, or no memory. */
  GPUC_INTERNAL_ERROR = 70
} gpuc_status;

enum {
  GPUC_OPTIMIZE = 1,             /* -O */
  GPUC_DEBUG_INFO = 2,           /* -g */
  GPUC_NO_VALIDATE = 4,          /* --no-validate */
  GPUC_DENY_WARNINGS = 8,        /* --deny-warnings */
  GPUC_UNCHECKED = 16,           /* --unchecked */
  GPUC_FAST_MATH = 32,           /* --fast-math */
  GPUC_NO_DEFAULT_FEATURES = 64, /* --no-default-features */
  GPUC_READ_FILES = 128          /* a file that `read_module` does not give is read from disk */
};

/* Gives the text of a module's file or of a manifest and sets `*size`, or gives NULL if there is no
 * such file, in which case the next of the module's possible paths is tried. The text is copied
 * before the next call. Calls come one at a time, from a thread that `gpuc_compile` starts and
 * waits for. */
typedef const char* (*gpuc_read_module)(void* user_data, const char* path, size_t* size);

/* Start from GPUC_OPTIONS_INIT. A field left zero has the default of `gpuc build`. */
typedef struct gpuc_options {
  size_t struct_size;
  const char* target_env;    /* "vulkan1.1" to "vulkan1.4" */
  const char* reconvergence; /* "auto", "maximal" or "portable" */
  const char* entry;         /* keeps only this entry point */
  uint32_t flags;
  gpuc_read_module read_module; /* without one, `mod name;` is an error */
  void* user_data;
  const char* allow;    /* the codes of `--allow`, with commas between them */
  const char* features; /* those of `--features`, with commas between them */
  /* Each of these is a list that ends with NULL, of what would follow the flag. */
  const char* const* externs; /* --extern */
  const char* const* cfgs;    /* --cfg */
  const char* const* defines; /* -D */
} gpuc_options;

#define GPUC_OPTIONS_INIT \
  {sizeof(gpuc_options), NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL}

typedef enum gpuc_severity { GPUC_ERROR, GPUC_WARNING } gpuc_severity;

typedef struct gpuc_diagnostic {
  gpuc_severity severity;
  const char* code; /* such as "subgroup_op_in_early_exit" */
  const char* message;
  const char* file;
  uint32_t line;    /* from 1 */
  uint32_t column;  /* from 1, in characters */
  const char* json; /* all of it, as `--message-format json` gives it */
} gpuc_diagnostic;

/* Owns all that the functions below give for it. They take NULL as a result that ran out of memory.
 */
typedef struct gpuc_result gpuc_result;

/* `path` names the shader in messages, and its modules' paths start from it. `text` is `size` bytes
 * of UTF-8, and is a manifest if the file's name is Cargo.toml. If it is NULL, the file is read as
 * a module's is, and `path` may then be a crate's folder. `options` may be NULL. */
GPUC_API gpuc_result* gpuc_compile(const char* path, const char* text, size_t size,
                                   const gpuc_options* options);
GPUC_API void gpuc_result_free(gpuc_result* result);

GPUC_API gpuc_status gpuc_result_status(const gpuc_result* result);
/* The module, and in `*count` its length in words. NULL and 0 unless the status is GPUC_OK. */
GPUC_API const uint32_t* gpuc_result_words(const gpuc_result* result, size_t* count);
/* The JSON of `--emit reflect`. Empty unless the status is GPUC_OK. */
GPUC_API const char* gpuc_result_reflection(const gpuc_result* result);
/* What `gpuc build` would print, whatever the status. Empty if it has nothing to say. */
GPUC_API const char* gpuc_result_messages(const gpuc_result* result);
GPUC_API size_t gpuc_result_diagnostic_count(const gpuc_result* result);
/* NULL past the last one. */
GPUC_API const gpuc_diagnostic* gpuc_result_diagnostic(const gpuc_result* result, size_t index);

/* Such as "0.1.0". */
GPUC_API const char* gpuc_version(void);

/* NOLINTEND(modernize-use-using) */

#ifdef __cplusplus
}
#endif

#endif
