/* Registers a strategy, selects it by name from YAML, and shows that the result stays the same.
 *
 *     cc own_strategy.c $(pkg-config --cflags --libs kmeans_cl)
 */
#include <kmeans_cl/kmeans_cl.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int ROWS = 1000;
constexpr int FEATURES = 2;
constexpr int SHARDS = 16;

/* Between global_atomic and part_global: the work-groups share a few tables. */
static const char source[] = "void table_open(table *t) {\n"
                             "    t->scratch += get_group_id(0) % COPIES * t->stride;\n"
                             "}\n"
                             "void table_add(const table *t, uint cell, long value) {\n"
                             "    atom_add(t->scratch + cell, value);\n"
                             "}\n"
                             "void table_close(const table *t) {}\n";

static kmcl_table_plan plan(const kmcl_update_shape *shape)
{
    return (kmcl_table_plan){.groups = shape->groups,
                             .tile_cells = shape->cells,
                             .global_tables = SHARDS,
                             .copies = SHARDS};
}

static const kmcl_strategy sharded = {
    .info = {"sharded", "16 tables in global memory, shared by the work-groups"},
    .device_source = source,
    .plan = plan,
};

static bool cluster(const kmcl_data *data, const char *yaml, int32_t *labels)
{
    kmcl_options *options = nullptr;
    kmcl_result *result = nullptr;
    const bool failed = kmcl_options_create(&options) || kmcl_options_load_string(options, yaml) ||
                        kmcl_fit(data, options, nullptr, &result) ||
                        kmcl_result_labels(result, labels);
    if (!failed)
        printf("%s: inertia %.17g\n", kmcl_result_summary(result)->plan.centroid_update,
               kmcl_result_summary(result)->inertia);
    kmcl_result_free(result);
    kmcl_options_free(options);
    return !failed;
}

int main(void)
{
    static float values[ROWS][FEATURES];
    static int32_t usual[ROWS], own[ROWS];
    for (int row = 0; row < ROWS; row++) {
        values[row][0] = (float)(row % 37) / 7;
        values[row][1] = (float)(row % 101) / 9;
    }

    kmcl_context *context = nullptr;
    kmcl_data *data = nullptr;
    const bool failed =
        kmcl_strategy_register(&sharded) || kmcl_context_create(nullptr, &context) ||
        kmcl_data_from_host(context, values, kmcl_row_major(KMCL_FLOAT32, ROWS, FEATURES), nullptr,
                            &data) ||
        !cluster(data, "{clusters: 5}", usual) ||
        !cluster(data, "{clusters: 5, strategy: sharded}", own);
    if (failed)
        fprintf(stderr, "%s\n", kmcl_last_error());
    else
        puts(memcmp(usual, own, sizeof own) == 0 ? "the labels are the same" : "the labels differ");

    kmcl_data_free(data);
    kmcl_context_free(context);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
