/* firn's rewriter, for C and for any language that can call C.
 *
 * This ABI is stable: later versions only add functions and enumerators. Every function may be called from
 * any thread, and none throws. A firn_options may be shared by threads as long as none changes it. A call
 * needs 1 MiB of stack.
 */
#ifndef FIRN_FIRN_H
#define FIRN_FIRN_H

#include <firn/export.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct firn_options firn_options;
typedef struct firn_result firn_result;

typedef enum firn_status {
    FIRN_REWRITTEN = 0,
    FIRN_UNCHANGED = 1,   /* Understood, and no rule applied. */
    FIRN_UNSUPPORTED = 2, /* Holds no query. */
    FIRN_UNPARSED = 3     /* Not understood, or past a limit. */
} firn_status;

typedef enum firn_field {
    FIRN_SQL = 0,    /* The input, unless rewritten. */
    FIRN_REASON = 1, /* Why it was not rewritten. */
    FIRN_RULES = 2,  /* The rules that changed the text, one a line. */
    FIRN_FINGERPRINT_BEFORE = 3,
    FIRN_FINGERPRINT_AFTER = 4,
    FIRN_SHAPE = 5,
    FIRN_SHAPE_AFTER = 6,
    FIRN_NOTES =
        7, /* One a line: line, column, rule, "applied" or "declined", code and message, with tabs between. */
    FIRN_RELATIONS_READ = 8,          /* One a line. */
    FIRN_RELATIONS_NO_LONGER_READ = 9 /* One a line. */
} firn_field;

FIRN_API const char* firn_version(void);

/* All rules, no catalog. Returns NULL if memory runs out. */
FIRN_API firn_options* firn_options_new(void);
FIRN_API void firn_options_free(firn_options* options);

/* Sets "database", "schema", "rules" (comma-separated), "keep_reading_relations" ("true" or "false"),
 * "time_budget_ms", or a rule's option such as "inline_ctes.single_use".
 * Returns 0, or -1 with `options` unchanged and the cause in firn_options_error. */
FIRN_API int firn_options_set(firn_options* options, const char* name, const char* value);

/* Reads the text of a CSV export of INFORMATION_SCHEMA.COLUMNS. Returns as firn_options_set does. */
FIRN_API int firn_options_set_catalog(firn_options* options, const char* csv, size_t size);

/* Why the last call on `options` failed. Valid until the next call that changes them. */
FIRN_API const char* firn_options_error(const firn_options* options);

/* `options` may be NULL. Returns NULL only if memory runs out: then send the statement as it is. */
FIRN_API firn_result* firn_rewrite(const firn_options* options, const char* sql, size_t size);
FIRN_API void firn_result_free(firn_result* result);

FIRN_API firn_status firn_result_status(const firn_result* result);

/* NUL-terminated UTF-8 that lives as long as `result`; NULL for an unknown field. `size` may be NULL. */
FIRN_API const char* firn_result_get(const firn_result* result, firn_field field, size_t* size);

#ifdef __cplusplus
}
#endif

#endif
