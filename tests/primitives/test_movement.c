/* Scatter and gather against plain C. */
#include "arrays.h"

#include <stdlib.h>

static array numbered(rig on, kmcl_type type, size_t count)
{
    const array values = array_of(on, type, count);
    for (size_t i = 0; i < count; i++)
        set_number(values, i, i + 1);
    upload(values);
    return values;
}

/* Distinct indices below `limit`, in random order. */
static array shuffled(rig on, kmcl_type type, size_t count, size_t limit)
{
    const array map = array_of(on, type, count);
    size_t *order = scoped_array(limit + 1, sizeof *order);
    uint64_t seed = count;
    for (size_t i = 0; i < limit; i++) {
        const size_t other = random_below(&seed, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < count; i++)
        set_bits(map, i, order[i]);
    upload(map);
    return map;
}

static void assert_as_on_host(array values)
{
    assert_memory_equal(downloaded(values).host, values.host,
                        values.span.count * kmcl_type_size(values.span.type));
}

static void round_trip(rig on, kmcl_type type, kmcl_type index_type, size_t count)
{
    const array values = numbered(on, type, count);
    const array map = shuffled(on, index_type, count, count + 5);
    const array spread = array_of(on, type, count + 5);
    upload(spread);
    assert_ok(kmcl_enqueue_scatter(map.place->context, values.span, map.span, spread.span, nullptr,
                                   nullptr));
    for (size_t i = 0; i < count; i++)
        set_number(spread, (size_t)number_at(map, i), i + 1);
    assert_as_on_host(spread);

    array back = array_of(on, type, count);
    const array first_bad = array_of(on, KMCL_UINT64, 1);
    assert_ok(kmcl_enqueue_gather(map.place->context, spread.span, map.span, back.span,
                                  &first_bad.span, nullptr));
    back.host = values.host;
    assert_as_on_host(back);
    assert_true(result_of(first_bad) == count);
}

static void scatter_and_gather(rig on)
{
    FOR_COUNTS (count, counts_up_to(on, 200000)) {
        round_trip(on, KMCL_FLOAT32, KMCL_INT32, *count);
        round_trip(on, KMCL_INT64, KMCL_UINT64, *count);
    }
    /* More than a GPU's work-items take in one turn. */
    const size_t units = kmcl_context_device(workplace_of(on)->context)->compute_units;
    if (!getenv("KMEANS_CL_TEST_MOST_ITEMS"))
        round_trip(on, KMCL_FLOAT32, KMCL_INT32, units * 30000);
}

static void bad_indices_move_nothing(rig on)
{
    FOR_COUNTS (count, counts_up_to(on, 200000)) {
        if (*count < 3)
            continue;
        const bool wide = *count % 2;
        const kmcl_type type = wide ? KMCL_INT64 : KMCL_FLOAT32;
        const array values = numbered(on, type, *count);
        const array map = shuffled(on, wide ? KMCL_UINT64 : KMCL_INT32, *count, *count);
        const array target = array_of(on, type, *count);
        const array first_bad = array_of(on, KMCL_UINT64, 1);
        const size_t bad = *count / 3;
        set_bits(map, bad, *count);
        set_bits(map, bad + 1, UINT64_MAX);
        set_bits(map, *count - 1, wide ? 1ULL << 32 : INT32_MAX);
        upload(map);
        upload(target);
        kmcl_context *context = map.place->context;
        assert_ok(kmcl_enqueue_scatter(context, values.span, map.span, target.span, &first_bad.span,
                                       nullptr));
        assert_true(result_of(first_bad) == bad);
        for (size_t i = 0; i < *count - 1; i++)
            if (i != bad && i != bad + 1)
                set_number(target, (size_t)number_at(map, i), i + 1);
        assert_as_on_host(target);

        const char *place = scoped_text("map[%zu] is out of range", bad);
        assert_refused(
            kmcl_enqueue_scatter(context, values.span, map.span, target.span, nullptr, nullptr),
            KMCL_ERROR_INPUT, place, "`target`");
        assert_refused(
            kmcl_enqueue_gather(context, values.span, map.span, target.span, nullptr, nullptr),
            KMCL_ERROR_INPUT, place, "`values`");
        downloaded(target);
    }
}

const test movement_tests[] = {
    TEST(scatter_and_gather, EACH_FAMILY),
    TEST(bad_indices_move_nothing, EACH_FAMILY),
    {},
};
