#include "config/table.h"

#include "base/sizes.h"
#include "base/status.h"

#include <string.h>

#define SPELLED(number) #number
#define RANGE(low, high) SPELLED(low) " to " SPELLED(high)

/* Macros, since the table spells them out. */
#define MAX_STEPS 2147483647
/* Times a vector length, it has to stay within 30 bits. */
#define MAX_GLOBAL_SIZE 67108864
#define MAX_LOCAL_SIZE 65536
#define MAX_BATCH_SIZE 1073741824
#define MAX_CLUSTER_SIZE 281474976710656

/* clang-format off */
#define TEXT(key, type, reading, initial, values, help) \
    {.info = {key, type, initial, help, values}, .syntax = (reading)}
#define PLAIN(key, type, initial, values, help) \
    TEXT(key, type, KMCL_SYNTAX_OF_TYPE, initial, values, help)
#define CHOICE(key, initial, others, help) \
    PLAIN(key, KMCL_OPTION_CHOICE, initial, initial ", " others, help)
#define INTEGER(key, initial, low, high, help) \
    {.info = {key, KMCL_OPTION_INTEGER, #initial, help, RANGE(low, high)}, \
     .minimum = (low), .maximum = high##ULL, .default_number = (initial)}
#define COUNT(key, initial, high, help) INTEGER(key, initial, 1, high, help)
#define SIZE(key, high, help) \
    {.info = {key, KMCL_OPTION_INTEGER, "auto", help, "auto, or " RANGE(1, high)}, \
     .minimum = 1, .maximum = (high)}
#define NUMBER(key, initial, help) \
    {.info = {key, KMCL_OPTION_NUMBER, #initial, help, "0 or more"}, .default_number = (initial)}
#define STRATEGY(key, help) \
    TEXT(key, KMCL_OPTION_CHOICE, KMCL_SYNTAX_STRATEGY, "auto", "auto, or a strategy's name", help)
#define UPDATE(section, what) \
    STRATEGY(section ".strategy", "The strategy that updates " what), \
    SIZE(section ".global_size", MAX_GLOBAL_SIZE, "Work-items in all"), \
    SIZE(section ".local_size", MAX_LOCAL_SIZE, "Work-items in a group"), \
    CHOICE(section ".vector_length", "auto", "1, 2, 4, 8, 16", "Labels read at a time")

const kmcl_option kmcl_option_table[KMCL_KEY_COUNT] = {
    [KMCL_KEY_INPUT_PATH] = PLAIN("input.path", KMCL_OPTION_PATH, nullptr,
        "a file, or - for standard input", "The data"),
    [KMCL_KEY_COLUMNS] = PLAIN("input.columns", KMCL_OPTION_LIST, nullptr,
        "names or positions", "The columns to cluster; if unset, the numeric ones"),
    [KMCL_KEY_WEIGHTS] = TEXT("input.weights", KMCL_OPTION_TEXT, KMCL_SYNTAX_NAME_OR_PATH, nullptr,
        "a column, or a file", "A weight for each row"),
    [KMCL_KEY_SCALE] = CHOICE("input.scale", "none", "standard",
        "Whether to bring each column to mean 0 and variance 1"),
    [KMCL_KEY_MISSING] = CHOICE("input.missing", "skip", "error",
        "What to do with a row that lacks a value"),
    [KMCL_KEY_ENCODING] = PLAIN("input.encoding", KMCL_OPTION_TEXT, "utf-8",
        "an encoding's name", "The encoding of a text file"),
    [KMCL_KEY_DELIMITER] = TEXT("input.delimiter", KMCL_OPTION_TEXT, KMCL_SYNTAX_DELIMITER, "auto",
        "auto, comma, semicolon, tab, space, or one character", "What separates fields"),
    [KMCL_KEY_DECIMAL] = TEXT("input.decimal", KMCL_OPTION_TEXT, KMCL_SYNTAX_DECIMAL_MARK, "auto",
        "auto, point, comma, or the mark itself", "The decimal mark"),
    [KMCL_KEY_HEADER] = CHOICE("input.header", "auto", "true, false",
        "Whether the first row holds column names"),
    [KMCL_KEY_MISSING_VALUES] = PLAIN("input.missing_values", KMCL_OPTION_LIST, nullptr,
        "a list of texts", "Fields that stand for a missing value"),

    [KMCL_KEY_CLUSTERS] = {
        .info = {"clusters", KMCL_OPTION_INTEGER, nullptr,
                 "How many clusters; if unset, 8 or as many as the start has",
                 "1 to 16777216, or a range such as 2..20 to choose from"},
        .syntax = KMCL_SYNTAX_COUNT_OR_RANGE,
        .minimum = 1, .maximum = KMCL_MAX_CLUSTERS},
    [KMCL_KEY_INIT] = TEXT("init", KMCL_OPTION_TEXT, KMCL_SYNTAX_INIT, "kmeans++",
        "kmeans++, kmeans||, random, or a file of centroids", "Where the centroids start"),
    [KMCL_KEY_N_INIT] = COUNT("n_init", 1, MAX_STEPS,
        "Runs from different starts, of which the best is kept"),
    [KMCL_KEY_REFINE] = CHOICE("refine", "auto", "none, thorough",
        "How hard to look for a lower inertia; auto does not from a given start"),
    [KMCL_KEY_MAX_ITER] = COUNT("max_iter", 300, MAX_STEPS, "The most iterations of a run"),
    [KMCL_KEY_TOL] = NUMBER("tol", 1.0e-4,
        "Stop when the summed squared shift is within this times the mean variance"),
    [KMCL_KEY_SEED] = INTEGER("seed", 0, 0, 18446744073709551615, "Decides every random choice"),
    [KMCL_KEY_METRIC] = CHOICE("metric", "euclidean", "cosine",
        "cosine clusters the rows' directions"),
    [KMCL_KEY_ALGORITHM] = CHOICE("algorithm", "lloyd", "minibatch",
        "minibatch learns from random batches, then iterates once"),
    [KMCL_KEY_BATCH_SIZE] = SIZE("batch_size", MAX_BATCH_SIZE, "The rows in a mini-batch"),
    [KMCL_KEY_BATCHES] = SIZE("batches", MAX_STEPS,
        "How many mini-batches; auto draws about as many rows as the data has"),
    [KMCL_KEY_INIT_SIZE] = SIZE("init_size", MAX_BATCH_SIZE,
        "The rows that minibatch chooses its start among"),
    [KMCL_KEY_MAX_CLUSTER_SIZE] = {
        .info = {"max_cluster_size", KMCL_OPTION_INTEGER, "none",
                 "The most rows in a cluster; a label is then the nearest centroid with room",
                 "none, or " RANGE(1, MAX_CLUSTER_SIZE)},
        .minimum = 1, .maximum = MAX_CLUSTER_SIZE},
    [KMCL_KEY_PRECISION] = CHOICE("precision", "auto", "float32, float64",
        "auto is float32 for float32, float16 and integers up to 16 bits, else float64"),
    [KMCL_KEY_DEVICE] = PLAIN("device", KMCL_OPTION_TEXT, "auto",
        "auto, cpu, gpu, PLATFORM:DEVICE, or part of a name", "Where to run"),

    [KMCL_KEY_MEMORY_LIMIT] = TEXT("memory_limit", KMCL_OPTION_TEXT, KMCL_SYNTAX_BYTES, "auto",
        "auto, or a size such as 512MiB or 1.5GB",
        "The most device memory to use; rows that do not fit are streamed"),
    [KMCL_KEY_PIPELINE] = CHOICE("pipeline", "auto", "fused, three_stage",
        "One pass over the data for an iteration, or three kernels"),
    [KMCL_KEY_STRATEGY] = STRATEGY("strategy", "The strategy of both updates"),
    [KMCL_KEY_MASS_UPDATE] = UPDATE("mass_update", "the masses"),
    [KMCL_KEY_CENTROID_UPDATE] = UPDATE("centroid_update", "the centroid sums"),
    [KMCL_KEY_LABELING] = CHOICE("labeling.method", "auto", "direct, grid, sketch, projected",
        "How the nearest centroid is found"),
    [KMCL_KEY_PER_DEVICE] = PLAIN("per_device", KMCL_OPTION_YAML, nullptr,
        "a list such as [{match: gpu, strategy: part_local}]",
        "The first entry that matches the device sets keys from memory_limit to labeling"),

    [KMCL_KEY_CHECKPOINT] = PLAIN("checkpoint", KMCL_OPTION_PATH, nullptr, "a file",
        "Where a long fit saves its state; the command's default is in output.dir"),
    [KMCL_KEY_CHECKPOINT_INTERVAL] = NUMBER("checkpoint_interval", 2,
        "The least number of seconds between checkpoints"),
    [KMCL_KEY_RESUME] = CHOICE("resume", "auto", "true, false",
        "Whether to go on from the checkpoint; auto does if it is of this fit"),

    [KMCL_KEY_OUTPUT_DIR] = PLAIN("output.dir", KMCL_OPTION_PATH, nullptr,
        "a folder", "Where to write the results; if unset, no file is written"),
    [KMCL_KEY_FORMAT] = CHOICE("output.format", "csv", "npy",
        "The format of the centroids and labels"),
    [KMCL_KEY_REPORT] = PLAIN("output.report", KMCL_OPTION_BOOLEAN, "true", "true, false",
        "Whether to write report.html"),
    [KMCL_KEY_MEASUREMENTS] = PLAIN("output.measurements", KMCL_OPTION_BOOLEAN, "false",
        "true, false", "Whether to time every kernel launch"),
};
/* clang-format on */

/* What other tools call a key, where the spelling alone would not lead to it. */
static const struct {
    const char *name;
    kmcl_key key;
} synonyms[] = {
    {"k", KMCL_KEY_CLUSTERS},
    {"random_state", KMCL_KEY_SEED},
    {"iterations", KMCL_KEY_MAX_ITER},
    {"max_iterations", KMCL_KEY_MAX_ITER},
    {"tolerance", KMCL_KEY_TOL},
    {"distance", KMCL_KEY_METRIC},
    {"spherical", KMCL_KEY_METRIC},
    {"size_max", KMCL_KEY_MAX_CLUSTER_SIZE},
    {"data", KMCL_KEY_INPUT_PATH},
    {"input.file", KMCL_KEY_INPUT_PATH},
    {"input.sep", KMCL_KEY_DELIMITER},
    {"input.separator", KMCL_KEY_DELIMITER},
    {"output.path", KMCL_KEY_OUTPUT_DIR},
};

constexpr int COMPARED_LETTERS = 64;

const kmcl_option_info *kmcl_option_at(size_t index)
{
    return index < KMCL_KEY_COUNT ? &kmcl_option_table[index].info : nullptr;
}

/* Not tolower(), which depends on the locale. */
static int folded(char letter)
{
    if (letter == '-')
        return '_';
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool kmcl_same_letters(const char *a, const char *b, size_t length)
{
    for (size_t i = 0; i < length && (a[i] || b[i]); i++)
        if (folded(a[i]) != folded(b[i]))
            return false;
    return true;
}

bool kmcl_same_word(const char *a, const char *b)
{
    return kmcl_same_letters(a, b, SIZE_MAX);
}

kmcl_key kmcl_key_named(const char *name)
{
    kmcl_key key = 0;
    while (key < KMCL_KEY_COUNT && !kmcl_same_word(name, kmcl_option_table[key].info.key))
        key++;
    return key;
}

kmcl_key kmcl_first_key_under(const char *section)
{
    const size_t length = strlen(section);
    for (kmcl_key key = 0; key < KMCL_KEY_COUNT; key++) {
        const char *name = kmcl_option_table[key].info.key;
        if (kmcl_same_letters(section, name, length) && name[length] == '.')
            return key;
    }
    return KMCL_KEY_COUNT;
}

static size_t edit_distance(const char *typed, const char *known, size_t known_length)
{
    const size_t length = strnlen(typed, COMPARED_LETTERS);
    size_t row[COMPARED_LETTERS + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; i < known_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t replaced = diagonal + (folded(known[i]) != folded(typed[j - 1]));
            diagonal = row[j];
            row[j] = kmcl_min(replaced, kmcl_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

static const char *last_part(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

/* Besides a misspelled key, this finds a misspelled section and a key in the wrong section. */
static size_t key_distance(const char *typed, const char *known)
{
    const char *part = last_part(known);
    const size_t whole = edit_distance(typed, known, strlen(known));
    const size_t section = edit_distance(typed, known, strcspn(known, "."));
    const size_t misplaced = edit_distance(last_part(typed), part, strlen(part)) + 2;
    return kmcl_min(whole, kmcl_min(section, misplaced));
}

static kmcl_key nearest_key(const char *name)
{
    for (size_t i = 0; i < KMCL_COUNT(synonyms); i++)
        if (kmcl_same_word(name, synonyms[i].name))
            return synonyms[i].key;
    kmcl_key nearest = 0;
    size_t least = SIZE_MAX;
    for (kmcl_key key = 0; key < KMCL_KEY_COUNT; key++) {
        const size_t distance = key_distance(name, kmcl_option_table[key].info.key);
        if (distance < least) {
            least = distance;
            nearest = key;
        }
    }
    return nearest;
}

void kmcl_explain_unknown_key(const char *name)
{
    const kmcl_key first = kmcl_first_key_under(name);
    if (first < KMCL_KEY_COUNT)
        kmcl_set_error("`%s` takes no value: it holds keys such as `%s`", name,
                       kmcl_option_table[first].info.key);
    else
        kmcl_set_error("unknown key `%.80s`; the nearest valid key is `%s`", name,
                       kmcl_option_table[nearest_key(name)].info.key);
}
