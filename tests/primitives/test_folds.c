/* Reduce, accumulate and the searches against plain C. Each pair of a type and an expression is a
 * kernel build, so the tests spread the types over the operations. */
#include "arrays.h"

#include <math.h>
#include <string.h>

typedef struct pairing {
    kmcl_type type;
    const char *expression;
} pairing;

/* Small whole numbers for floats, so that a sum is exact in any order; odd integers, so that a
 * product does not end at 0. */
static array random_array(rig on, kmcl_type type, size_t count)
{
    const array values = array_of(on, type, count);
    uint64_t seed = count;
    for (size_t i = 0; i < count; i++) {
        if (is_float(type))
            set_number(values, i, (long double)random_below(&seed, 201) - 100);
        else
            set_bits(values, i, random_below(&seed, SIZE_MAX) | 1);
    }
    upload(values);
    return values;
}

/* A view of the first elements. Each test fills one long array, and tries its starts. */
static kmcl_span start_of(array values, size_t count)
{
    return (kmcl_span){values.span.buffer, values.span.offset, count, values.span.type};
}

static size_t largest_of(const size_t *counts)
{
    size_t largest = 0;
    FOR_COUNTS (count, counts)
        largest = *count > largest ? *count : largest;
    return largest;
}

static uint64_t bits_of(long double number)
{
    return number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
}

/* total = total OPERATION value, in the total's type. */
static void apply(const char *operation, array total, long double value)
{
    const long double a = number_at(total, 0);
    if (strcmp(operation, KMCL_MIN) == 0)
        set_number(total, 0, fminl(a, value));
    else if (strcmp(operation, KMCL_MAX) == 0)
        set_number(total, 0, fmaxl(a, value));
    else if (is_float(total.span.type))
        set_number(total, 0, a + value);
    else if (strcmp(operation, KMCL_SUM) == 0)
        set_bits(total, 0, bits_of(a) + bits_of(value));
    else if (strcmp(operation, KMCL_PRODUCT) == 0)
        set_bits(total, 0, bits_of(a) * bits_of(value));
    else
        set_bits(total, 0, bits_of(a) ^ bits_of(value));
}

/* Element i is the fold of the first i + 1 values. */
static array running_folds(rig on, array values, const char *operation)
{
    array folds = values;
    folds.host = scoped_array(values.span.count, sizeof(uint64_t));
    const array total = array_of(on, values.span.type, 1);
    set_number(total, 0, number_at(values, 0));
    for (size_t i = 0; i < values.span.count; i++) {
        if (i > 0)
            apply(operation, total, number_at(values, i));
        set_number(folds, i, number_at(total, 0));
    }
    return folds;
}

static void reduce_and_accumulate(rig on)
{
    static const pairing pairings[] = {
        {KMCL_INT32, KMCL_SUM}, {KMCL_FLOAT32, KMCL_SUM}, {KMCL_UINT64, KMCL_PRODUCT},
        {KMCL_INT64, KMCL_MIN}, {KMCL_FLOAT64, KMCL_MAX}, {KMCL_UINT32, "a ^ b // a comment"},
    };
    kmcl_context *context = workplace_of(on)->context;
    for (const pairing *pair = pairings; pair < pairings + COUNT(pairings); pair++) {
        const array values = random_array(on, pair->type, largest_of(counts_to_try(on)));
        const array folds = running_folds(on, values, pair->expression);
        FOR_COUNTS (count, counts_to_try(on)) {
            const array result = array_of(on, pair->type, 1);
            set_number(result, 0, 7);
            upload(result);
            assert_ok(kmcl_enqueue_reduce(context, start_of(values, *count), pair->expression,
                                          result.span, nullptr));
            assert_true(result_of(result) == (*count ? number_at(folds, *count - 1) : 7));

            set_number(result, 0, 101);
            assert_ok(kmcl_enqueue_accumulate(context, start_of(values, *count), result.host,
                                              pair->expression, result.span, nullptr));
            if (*count)
                apply(pair->expression, result, number_at(folds, *count - 1));
            assert_true(result_of(result) == number_at(result, 0));
        }
    }
}

static void floats_accumulate_in_order(rig on)
{
    kmcl_context *context = workplace_of(on)->context;
    const size_t *counts = counts_up_to(on, 200000);
    const array terms = array_of(on, KMCL_FLOAT32, largest_of(counts));
    const array factors = array_of(on, KMCL_FLOAT64, terms.span.count);
    const array sum = array_of(on, KMCL_FLOAT32, 1), product = array_of(on, KMCL_FLOAT64, 1);
    uint64_t seed = 1;
    for (size_t i = 0; i < terms.span.count; i++) {
        set_number(terms, i, exp(4 * random_normal(&seed)));
        set_number(factors, i, 1 + random_normal(&seed) / 100);
    }
    upload(terms);
    upload(factors);
    FOR_COUNTS (count, counts) {
        float added = 0.1F;
        double multiplied = 3;
        assert_ok(kmcl_enqueue_accumulate(context, start_of(terms, *count), &added, KMCL_SUM,
                                          sum.span, nullptr));
        assert_ok(kmcl_enqueue_accumulate(context, start_of(factors, *count), &multiplied,
                                          KMCL_PRODUCT, product.span, nullptr));
        for (size_t i = 0; i < *count; i++) {
            added += ((float *)terms.host)[i];
            multiplied *= ((double *)factors.host)[i];
        }
        assert_true(result_of(sum) == added);
        assert_true(result_of(product) == multiplied);
    }
}

static void an_own_operator_accumulates_in_order(rig on)
{
    const array values = random_array(on, KMCL_UINT32, 5000);
    const array result = array_of(on, KMCL_UINT32, 1);
    uint32_t hash = 17;
    assert_ok(kmcl_enqueue_accumulate(values.place->context, values.span, &hash, "31 * a + b",
                                      result.span, nullptr));
    for (size_t i = 0; i < values.span.count; i++)
        hash = 31 * hash + ((uint32_t *)values.host)[i];
    assert_true(result_of(result) == hash);
}

static bool comes_before(const char *comparison, long double a, long double b)
{
    if (strcmp(comparison, KMCL_LESS) == 0)
        return a < b;
    return strcmp(comparison, KMCL_GREATER) == 0 ? a > b : fabsl(a) < fabsl(b);
}

static size_t extremum_of(rig on, kmcl_span values, const char *comparison)
{
    const array position = array_of(on, KMCL_UINT64, 1);
    assert_ok(kmcl_enqueue_find_extremum(position.place->context, values, comparison, position.span,
                                         nullptr));
    return (size_t)result_of(position);
}

/* The values spread as they go on, so that the extremum is seldom near the start; and they tie. */
static void find_extremum(rig on)
{
    static const pairing pairings[] = {
        {KMCL_FLOAT32, KMCL_LESS}, {KMCL_UINT64, KMCL_GREATER}, {KMCL_INT32, "abs(a) < abs(b)"}};
    for (const pairing *pair = pairings; pair < pairings + COUNT(pairings); pair++) {
        const array values = array_of(on, pair->type, largest_of(counts_to_try(on)));
        size_t *best = scoped_array(values.span.count + 1, sizeof *best);
        uint64_t seed = 1;
        for (size_t i = 0; i < values.span.count; i++) {
            const size_t reach = 2 + (size_t)cbrt((double)i);
            set_number(values, i, 1000 + (long double)random_below(&seed, 2 * reach) - reach);
            const bool better =
                comes_before(pair->expression, number_at(values, i), number_at(values, best[i]));
            best[i + 1] = better ? i : best[i];
        }
        upload(values);
        FOR_COUNTS (count, counts_to_try(on))
            assert_int_equal(extremum_of(on, start_of(values, *count), pair->expression),
                             best[*count]);
    }
}

static void nan_and_zeros(rig on)
{
    FOR_COUNTS (count, ((size_t[]){5, 3000, largest_of(counts_up_to(on, 800001)), SIZE_MAX})) {
        const array narrow = array_of(on, KMCL_FLOAT32, *count);
        const array wide = array_of(on, KMCL_FLOAT64, *count);
        const array result = array_of(on, KMCL_FLOAT64, 1);
        for (int numbers = 0; numbers < 2; numbers++) {
            for (size_t i = 0; i < *count; i++) {
                const double value = !numbers              ? NAN
                                     : i == *count / 2     ? -0.0
                                     : i == *count / 2 + 1 ? 0.0
                                                           : NAN;
                set_number(narrow, i, -value);
                set_number(wide, i, value);
            }
            upload(narrow);
            upload(wide);
            assert_int_equal(extremum_of(on, narrow.span, KMCL_LESS), numbers ? *count / 2 : 0);
            assert_ok(kmcl_enqueue_reduce(wide.place->context, wide.span, KMCL_MAX, result.span,
                                          nullptr));
            const long double largest = result_of(result);
            assert_true(numbers ? largest == 0 && !signbit(largest) : isnan(largest));
        }
    }
}

static void adjacent_find(rig on)
{
    static const pairing pairings[] = {
        {KMCL_INT32, KMCL_EQUAL}, {KMCL_FLOAT64, KMCL_GREATER}, {KMCL_UINT64, "b - a != 1"}};
    const array position = array_of(on, KMCL_UINT64, 1);
    for (const pairing *pair = pairings; pair < pairings + COUNT(pairings); pair++) {
        /* Rising up to `turn`; from there on, every pair matches. */
        const size_t turn = largest_of(counts_to_try(on));
        const array values = array_of(on, pair->type, 2 * turn + 1);
        for (size_t i = 0; i <= 2 * turn; i++)
            set_number(values, i, i <= turn ? i : pair->type == KMCL_INT32 ? turn : 2 * turn - i);
        upload(values);
        uint64_t seed = 1;
        FOR_COUNTS (count, counts_to_try(on)) {
            const size_t last = *count ? *count - 1 : 0;
            const size_t matches[] = {0, random_below(&seed, last + 1), last ? last - 1 : 0, last};
            for (size_t i = 0; i < COUNT(matches); i++) {
                kmcl_span window = start_of(values, *count);
                window.offset += (turn - matches[i]) * kmcl_type_size(pair->type);
                assert_ok(kmcl_enqueue_adjacent_find(values.place->context, window,
                                                     pair->expression, position.span, nullptr));
                assert_true(result_of(position) == (matches[i] < last ? matches[i] : *count));
            }
        }
    }
}

const test fold_tests[] = {
    TEST(reduce_and_accumulate, EACH_FAMILY),
    TEST(floats_accumulate_in_order, EACH_FAMILY),
    TEST(an_own_operator_accumulates_in_order, ONCE),
    TEST(find_extremum, EACH_FAMILY),
    TEST(nan_and_zeros, EACH_FAMILY),
    TEST(adjacent_find, EACH_FAMILY),
    {},
};
