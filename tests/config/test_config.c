/* The option table, the setter and the YAML reader. */
#include "runner.h"

#include "config/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const kmcl_device_info cpu = {"0:0", "Some Processor", "PoCL", .kind = KMCL_DEVICE_CPU};
static const kmcl_device_info gpu = {"1:0", "Fast Card 10:0", "Vendor", .kind = KMCL_DEVICE_GPU};

static kmcl_options *loaded(const char *yaml)
{
    kmcl_options *options = options_of("");
    assert_ok(kmcl_options_load_string(options, yaml));
    return options;
}

static char *repeated(const char *start, const char *text, size_t times)
{
    char *all = scoped_array(strlen(start) + times * strlen(text) + 1, 1);
    char *end = stpcpy(all, start);
    for (size_t i = 0; i < times; i++)
        end = stpcpy(end, text);
    return all;
}

static void remove_file(void *path)
{
    unlink(path);
}

static const char *config_file(const char *bytes, size_t count)
{
    char *path = scoped_text("/tmp/kmeans-cl-config-XXXXXX");
    const int file = mkstemp(path);
    assert_int_equal(write(file, bytes, count), count);
    close(file);
    return scoped(path, remove_file);
}

static void defaults([[maybe_unused]] rig on)
{
    const kmcl_settings s = kmcl_settings_of(nullptr, &cpu);
    assert_true(s.clusters == 0 && s.n_init == 1 && s.max_iter == 300 && s.seed == 0);
    assert_true(s.tol == 1e-4 && s.init == KMCL_INIT_KMEANS_PLUS_PLUS && !s.measurements);
    assert_true(s.precision == KMCL_PRECISION_AUTO && s.pipeline == KMCL_PIPELINE_AUTO);
    assert_true(!s.labeling && !s.mass_update.strategy && !s.centroid_update.local_size);
    assert_string_equal(s.device, "auto");
    assert_null(kmcl_options_get(options_of(""), "clusters"));
    assert_null(kmcl_options_get(nullptr, "no_such_key"));

    kmcl_options *options = options_of("");
    for (size_t i = 0; kmcl_option_at(i); i++) {
        const kmcl_option_info *info = kmcl_option_at(i);
        assert_true(info->key && info->help && info->values);
        assert_ok(kmcl_options_set(options, info->key, info->default_value));
        if (info->default_value)
            assert_string_equal(kmcl_options_get(options, info->key), info->default_value);
    }
}

static void every_setting_arrives([[maybe_unused]] rig on)
{
    const kmcl_options *original = loaded(
        "clusters: 5\ninit: random\nn_init: 2\nmax_iter: 7\ntol: 0.25\nseed: 18446744073709551615\n"
        "precision: float64\ndevice: gpu\npipeline: three_stage\nlabeling: {method: sketch}\n"
        "mass_update: {strategy: part_local, global_size: 64, local_size: 8, vector_length: 16}\n"
        "centroid_update.local_size: 4\noutput: {measurements: yes}\n");
    kmcl_options *copy = nullptr;
    assert_ok(kmcl_options_copy(original, &copy));
    const kmcl_settings s = kmcl_settings_of(copy, nullptr);
    assert_true(s.clusters == 5 && s.init == KMCL_INIT_RANDOM && s.n_init == 2 && s.max_iter == 7);
    assert_true(s.tol == 0.25 && s.seed == UINT64_MAX && s.measurements);
    assert_true(s.precision == KMCL_PRECISION_FLOAT64 && s.pipeline == KMCL_PIPELINE_THREE_STAGE);
    assert_true(s.mass_update.global_size == 64 && s.mass_update.local_size == 8);
    assert_true(s.mass_update.vector_length == 16 && s.centroid_update.local_size == 4);
    assert_string_equal(s.device, "gpu");
    assert_string_equal(s.labeling, "sketch");
    assert_string_equal(s.mass_update.strategy, "part_local");
    assert_null(s.centroid_update.strategy);
    kmcl_options_free(copy);
}

static void as_people_type_them([[maybe_unused]] rig on)
{
    const char *const cases[][3] = {
        {"\xef\xbb\xbfmax_iter: 50\r\nseed: 1\r\n", "max_iter", "50"},
        {"---\n# note\nMax-Iter:\t1e3  # note\n---\n", "max_iter", "1000"},
        {"max_iter: 1_000", "max_iter", "1000"},
        {"max_iter: \"010\"", "max_iter", "10"},
        {"max_iter: 20.0", "max_iter", "20"},
        {"max_iter:", "max_iter", "300"},
        {"", "max_iter", "300"},
        {"input:\noutput: ~", "output.format", "csv"},
        {"tol: .5", "tol", ".5"},
        {"init: k-means++", "init", "kmeans++"},
        {"pipeline: Three-Stage", "pipeline", "three_stage"},
        {"strategy: Part-Local", "strategy", "part_local"},
        {"device: 1:0", "device", "1:0"},
        {"output: {report: No}", "output.report", "false"},
        {"input: {header: yes}", "input.header", "true"},
        {"input: {delimiter: tab}", "input.delimiter", "\t"},
        {"input: {delimiter: '\\t'}", "input.delimiter", "\t"},
        {"input: {delimiter: ;}", "input.delimiter", ";"},
        {"input: {decimal: comma}", "input.decimal", ","},
        {"mass_update: &u {local_size: 8}\ncentroid_update: *u", "centroid-update.local-size", "8"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(kmcl_options_get(loaded(cases[i][0]), cases[i][1]), cases[i][2]);
}

static void sizes_in_bytes([[maybe_unused]] rig on)
{
    const struct {
        const char *text;
        size_t bytes;
    } cases[] = {{"auto", 0},           {"4096", 4096},           {"2e9", 2000000000},
                 {"512MiB", 512 << 20}, {"512 mib", 512 << 20},   {"512M", 512 << 20},
                 {"64Ki", 64 << 10},    {"1.5GB", 1500000000},    {"1_000 kB", 1000000},
                 {"100 B", 100},        {"1TiB", (size_t)1 << 40}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const kmcl_options *options = loaded(scoped_text("memory_limit: %s", cases[i].text));
        assert_int_equal(kmcl_settings_of(options, nullptr).memory_limit, cases[i].bytes);
    }
    const char *const refused[] = {"0", "-1GB", "0.5", "MiB", "1,5GB", "1.000MB", "5 Mbit", "50%"};
    for (size_t i = 0; i < COUNT(refused); i++)
        assert_refused(kmcl_options_set(loaded(""), "memory_limit", refused[i]), KMCL_ERROR_OPTION,
                       "memory_limit", "512MiB");
}

static void lists([[maybe_unused]] rig on)
{
    kmcl_options *options = loaded("input: {missing_values: [null, '', 'a,b']}");
    assert_ok(kmcl_options_set(options, "input.columns", "x , petal width,3"));
    const char *const expected[][2] = {{"null", "x"}, {"", "petal width"}, {"a,b", "3"}};
    for (size_t i = 0; i < COUNT(expected); i++) {
        assert_string_equal(kmcl_options_get_item(options, "input.missing_values", i),
                            expected[i][0]);
        assert_string_equal(kmcl_options_get_item(options, "input.columns", i), expected[i][1]);
    }
    assert_ok(kmcl_options_set(options, "input.columns", "['a,b']"));
    assert_string_equal(kmcl_options_get_item(options, "input.columns", 0), "a,b");
    assert_null(kmcl_options_get_item(options, "input.columns", 1));
}

static void faults_name_line_and_cause([[maybe_unused]] rig on)
{
    const char *const cases[][3] = {
        {"seed: 1\nmax_itr: 5", "config:2:", "nearest valid key is `max_iter`"},
        {"k: 5", ":1:", "`clusters`"},
        {"n_clusters: 5", ":1:", "`clusters`"},
        {"ouput:\n  dir: x", ":1:", "`output.dir`"},
        {"input:\n  colums: x", ":2:", "`input.columns`"},
        {"columns: x", ":1:", "`input.columns`"},
        {"input:\n  path: x\n  seed: 3", ":3:", "`seed`"},
        {"input: data.csv", ":1:", "such as `input.path`"},
        {"\n\nclusters: many", ":3:", "`many` is not a whole number"},
        {"clusters: 2.5", ":1:", "whole number"},
        {"clusters: [2, 3]", ":1:", "a list is not"},
        {"clusters: 0", "`clusters`", "out of range; it takes: 1 to 16777216"},
        {"clusters: 16777217", "`clusters`", "out of range"},
        {"clusters: 1..5", "`clusters`", "starts below 2"},
        {"clusters: 20..2", "`clusters`", "reversed"},
        {"clusters: 2..257", "`clusters`", "limit of 256"},
        {"clusters: 2..99999999999999999999999", "`clusters`", "limit of 256"},
        {"clusters: 2...20", "`clusters`", "such as 2..20"},
        {"clusters: 2..", "`clusters`", "such as 2..20"},
        {"clusters: 2..20..2", "`clusters`", "such as 2..20"},
        {"max_iter: 1.000", "`max_iter`", "1.000"},
        {"max_iter: 1,000", "`max_iter`", "1,000"},
        {"max_iter: auto", "`max_iter`", "1 to 2147483647"},
        {"seed: -1", "`seed`", "out of range"},
        {"seed: 18446744073709551616", "`seed`", "out of range"},
        {"tol: 0,001", "`tol`", "such as 0.001"},
        {"tol: nan", "`tol`", "not a number"},
        {"tol: 1e999", "`tol`", "out of range"},
        {"precision: half", "`half`", "auto, float32, float64"},
        {"mass_update: {vector_length: 3}", "mass_update.vector_length", "1, 2, 4, 8, 16"},
        {"strategy: local", "`local`", "global_atomic, part_global, part_local, part_private"},
        {"device: \"a\\0b\"", "`device`", "NUL"},
        {"seed: 1\nseed: 2", ":2:", "already set in line 1"},
        {"max_iter: 1\nmax-iter: 2", ":2:", "already set in line 1"},
        {"output: {dir: a}\noutput: {report: no}", ":2:", "already set in line 1"},
        {"output: {dir: a}\noutput.dir: b", ":2:", "already set in line 1"},
        {"input:\n\tpath: x", ":2:", "tab"},
        {"input:\n  delimiter: |\n", ":2:", "quotes"},
        {"input:\n  delimiter: ,\n", ":2:", "quotes"},
        {"input:\n  path:\xc2\xa0x\n  scale: none", ":3:", "non-breaking space"},
        {"seed:1", ":1:", "space after the colon"},
        {"seed: 1\n# caf\xe9\n", ":2:", "UTF-8"},
        {"seed: 1\n---\nseed: 2", ":3:", "second YAML document"},
        {"per_device: [{strategy: part_local}]", ":1:", "needs a `match`"},
        {"per_device:\n- match: gpu\n  seed: 1", ":3:", "cannot set `seed`"},
        {"per_device: &a [{match: gpu, per_device: *a}]", ":1:", "cannot set `per_device`"},
        {"&a {input: *a}", ":1:", "unknown key `input.input`"},
        {repeated("seed: ", "[", 100000), ":1:", "limit is 8 levels"},
        {repeated("input.columns: [&a x", ", *a", 100), ":1:", "limit is 64"},
        {repeated("per_device:\n", "- match: x\n", 65), ":66:", "limit is 64"},
        {repeated("", "# filler\n", 30000), "config:", "256 KiB"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(kmcl_options_load_string(options_of(""), cases[i][0]), KMCL_ERROR_OPTION,
                       cases[i][1], cases[i][2]);
}

static void a_failure_changes_nothing([[maybe_unused]] rig on)
{
    kmcl_options *options = loaded("seed: 4\nper_device: [{match: cpu, pipeline: fused}]");
    assert_refused(kmcl_options_load_string(options, "seed: 5\nper_device: []\ntol: x"),
                   KMCL_ERROR_OPTION, "tol");
    assert_refused(kmcl_options_set(options, "seed", ""), KMCL_ERROR_OPTION, "empty");
    assert_refused(kmcl_options_set(options, "sed", "1"), KMCL_ERROR_OPTION, "`seed`");
    assert_refused(kmcl_options_set(options, "per_device", "[{}]"), KMCL_ERROR_OPTION, "match");
    assert_refused(kmcl_options_load_file(options, "/no/such.yaml"), KMCL_ERROR_FILE, "/no/such");
    assert_refused(kmcl_options_load_file(options, "/"), KMCL_ERROR_FILE, "directory");
    assert_int_equal(kmcl_settings_of(options, &cpu).seed, 4);
    assert_int_equal(kmcl_settings_of(options, &cpu).pipeline, KMCL_PIPELINE_FUSED);
}

static void paths_are_relative_to_the_file([[maybe_unused]] rig on)
{
    const char yaml[] = "input: {path: a.csv, weights: w}\ninit: ./random\noutput: {dir: /out}";
    kmcl_options *options = options_of("");
    assert_ok(kmcl_options_load_file(options, config_file(yaml, strlen(yaml))));
    assert_string_equal(kmcl_options_get(options, "input.path"), "/tmp/a.csv");
    assert_string_equal(kmcl_options_get(options, "input.weights"), "w");
    assert_string_equal(kmcl_options_get_path(options, "input.weights"), "/tmp/w");
    assert_string_equal(kmcl_options_get(options, "init"), "/tmp/./random");
    assert_string_equal(kmcl_options_get(options, "output.dir"), "/out");
    assert_int_equal(kmcl_settings_of(options, nullptr).init, KMCL_INIT_FILE);

    const char special[] = "input: {path: '-'}\noutput: {dir: ~/out}";
    setenv("HOME", "/somewhere", 1);
    assert_ok(kmcl_options_load_file(options, config_file(special, strlen(special))));
    assert_ok(kmcl_options_set(options, "input.weights", "v"));
    assert_string_equal(kmcl_options_get(options, "input.path"), "-");
    assert_string_equal(kmcl_options_get(options, "output.dir"), "/somewhere/out");
    assert_string_equal(kmcl_options_get_path(options, "input.weights"), "v");

    const char *faulty = config_file("\nseed: x", 8);
    assert_refused(kmcl_options_load_file(options, faulty), KMCL_ERROR_OPTION,
                   scoped_text("%s:2:", faulty));
}

static void assert_strategies(const kmcl_options *options, const kmcl_device_info *device,
                              const char *expected)
{
    const kmcl_settings s = kmcl_settings_of(options, device);
    const char *mass = s.mass_update.strategy;
    const char *centroid = s.centroid_update.strategy;
    assert_string_equal(scoped_text("%s %s", mass ? mass : "auto", centroid ? centroid : "auto"),
                        expected);
}

static void precedence([[maybe_unused]] rig on)
{
    kmcl_options *options = loaded("mass_update: {strategy: part_global}\n"
                                   "centroid_update: {strategy: auto}\n"
                                   "strategy: part_private\n"
                                   "per_device:\n"
                                   "- {match: gpu, strategy: part_local, pipeline: fused}\n"
                                   "- {match: card, strategy: global_atomic}\n");
    assert_strategies(options, &cpu, "part_global part_private");
    assert_strategies(options, &gpu, "part_local part_local");

    assert_ok(kmcl_options_set(options, "mass_update.strategy", "auto"));
    assert_strategies(options, &cpu, "auto part_private");
    assert_strategies(options, &gpu, "auto part_local");

    assert_ok(kmcl_options_set(options, "centroid_update.strategy", "part_global"));
    assert_ok(kmcl_options_set(options, "strategy", "global_atomic"));
    assert_strategies(options, &gpu, "global_atomic part_global");
    assert_int_equal(kmcl_settings_of(options, &gpu).pipeline, KMCL_PIPELINE_FUSED);

    assert_ok(kmcl_options_set(options, "per_device", "[{match: cpu, strategy: part_local}]"));
    assert_strategies(options, &cpu, "part_local part_local");
    assert_int_equal(kmcl_settings_of(options, &gpu).pipeline, KMCL_PIPELINE_AUTO);
}

static void selectors([[maybe_unused]] rig on)
{
    const char *const fitting[] = {"auto", "GPU", "1:0", "fast card", "vendor"};
    const char *const others[] = {"cpu", "0:0", "10:0", "processor"};
    for (size_t i = 0; i < COUNT(fitting); i++)
        assert_true(kmcl_device_matches(&gpu, fitting[i]));
    for (size_t i = 0; i < COUNT(others); i++)
        assert_false(kmcl_device_matches(&gpu, others[i]));
}

/* In a Markdown table, a bar would end the cell. */
static const char *as_cell(const char *text)
{
    const char *bar = strchr(text, '|');
    for (; bar; bar = strchr(bar, '|')) {
        const int before = (int)(bar - text);
        text = scoped_text("%.*s\\%s", before, text, bar);
        bar = text + before + 2;
    }
    return text;
}

static void the_manual_has_the_table([[maybe_unused]] rig on)
{
    constexpr int PAGE_BYTES = 65536;
    char *page = scoped_array(PAGE_BYTES + 1, 1);
    FILE *file = fopen(SOURCE_ROOT "/docs/config.md", "r");
    assert_non_null(file);
    assert_in_range(fread(page, 1, PAGE_BYTES, file), 1, PAGE_BYTES - 1);
    fclose(file);

    const char *table = "|---|---|---|---|\n";
    for (size_t i = 0; kmcl_option_at(i); i++) {
        const kmcl_option_info *info = kmcl_option_at(i);
        table = scoped_text("%s| `%s` | %s | %s | %s |\n", table, info->key,
                            info->default_value ? info->default_value : "", as_cell(info->values),
                            info->help);
    }
    if (!strstr(page, scoped_text("%s\n", table))) {
        fputs(table, stderr);
        FAIL("docs/config.md lacks the table above");
    }
}

int main(int argc, char **argv)
{
    const test tests[] = {
        TEST(defaults, ONCE),
        TEST(every_setting_arrives, ONCE),
        TEST(as_people_type_them, ONCE),
        TEST(sizes_in_bytes, ONCE),
        TEST(lists, ONCE),
        TEST(faults_name_line_and_cause, ONCE),
        TEST(a_failure_changes_nothing, ONCE),
        TEST(paths_are_relative_to_the_file, ONCE),
        TEST(precedence, ONCE),
        TEST(selectors, ONCE),
        TEST(the_manual_has_the_table, ONCE),
        {},
    };
    return run_test_groups(&(test_group){"config", tests}, 1, argc, argv);
}
