/* The option table: every key, with its type, range, default and help. */
#ifndef KMCL_CONFIG_TABLE_H
#define KMCL_CONFIG_TABLE_H

#include <kmeans_cl/options.h>

/* The silhouette's sample grows with the end of a range, and its distances with the square. */
constexpr int KMCL_MAX_RANGE_END = 256;

/* The keys of `mass_update` and `centroid_update`, counted from the first of each. */
enum {
    KMCL_UPDATE_STRATEGY,
    KMCL_UPDATE_GLOBAL_SIZE,
    KMCL_UPDATE_LOCAL_SIZE,
    KMCL_UPDATE_VECTOR_LENGTH,
    KMCL_UPDATE_KEYS,
};

typedef enum kmcl_key {
    KMCL_KEY_INPUT_PATH,
    KMCL_KEY_COLUMNS,
    KMCL_KEY_WEIGHTS,
    KMCL_KEY_SCALE,
    KMCL_KEY_MISSING,
    KMCL_KEY_ENCODING,
    KMCL_KEY_DELIMITER,
    KMCL_KEY_DECIMAL,
    KMCL_KEY_HEADER,
    KMCL_KEY_MISSING_VALUES,
    KMCL_KEY_CLUSTERS, /* the keys that decide a result stand from here to `precision` */
    KMCL_KEY_INIT,
    KMCL_KEY_N_INIT,
    KMCL_KEY_REFINE,
    KMCL_KEY_MAX_ITER,
    KMCL_KEY_TOL,
    KMCL_KEY_SEED,
    KMCL_KEY_METRIC,
    KMCL_KEY_ALGORITHM,
    KMCL_KEY_BATCH_SIZE,
    KMCL_KEY_BATCHES,
    KMCL_KEY_INIT_SIZE,
    KMCL_KEY_MAX_CLUSTER_SIZE,
    KMCL_KEY_PRECISION,
    KMCL_KEY_DEVICE,
    KMCL_KEY_MEMORY_LIMIT, /* the first that a `per_device` entry may set */
    KMCL_KEY_PIPELINE,
    KMCL_KEY_STRATEGY,
    KMCL_KEY_MASS_UPDATE,
    KMCL_KEY_CENTROID_UPDATE = KMCL_KEY_MASS_UPDATE + KMCL_UPDATE_KEYS,
    KMCL_KEY_LABELING = KMCL_KEY_CENTROID_UPDATE + KMCL_UPDATE_KEYS, /* and the last */
    KMCL_KEY_PER_DEVICE,
    KMCL_KEY_CHECKPOINT,
    KMCL_KEY_CHECKPOINT_INTERVAL,
    KMCL_KEY_RESUME,
    KMCL_KEY_OUTPUT_DIR,
    KMCL_KEY_FORMAT,
    KMCL_KEY_REPORT,
    KMCL_KEY_MEASUREMENTS,
    KMCL_KEY_COUNT,
} kmcl_key;

/* How a value is read, where its type does not say all. */
typedef enum kmcl_syntax {
    KMCL_SYNTAX_OF_TYPE,
    KMCL_SYNTAX_BYTES,
    KMCL_SYNTAX_COUNT_OR_RANGE,
    KMCL_SYNTAX_DECIMAL_MARK,
    KMCL_SYNTAX_DELIMITER,
    KMCL_SYNTAX_INIT,
    KMCL_SYNTAX_NAME_OR_PATH,
    KMCL_SYNTAX_STRATEGY,
} kmcl_syntax;

typedef struct kmcl_option {
    kmcl_option_info info; /* for a choice, `values` is the list itself, the default first */
    kmcl_syntax syntax;
    uint64_t minimum;
    uint64_t maximum;
    double default_number;
} kmcl_option;

extern const kmcl_option kmcl_option_table[KMCL_KEY_COUNT];

/* Compares the first `length` bytes of two words, ignoring case and taking `-` for `_`. */
bool kmcl_same_letters(const char *a, const char *b, size_t length);
bool kmcl_same_word(const char *a, const char *b);

/* KMCL_KEY_COUNT if there is no such key. */
kmcl_key kmcl_key_named(const char *name);

/* The first key under a section such as "input"; KMCL_KEY_COUNT if that is no section. */
kmcl_key kmcl_first_key_under(const char *section);

/* Sets a message that names the nearest valid key. */
void kmcl_explain_unknown_key(const char *name);

#endif
