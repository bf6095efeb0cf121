#include "problem.h"

#include "scope.h"

#include <string.h>

matrix matrix_zeros(kmcl_type type, size_t rows, size_t columns)
{
    matrix m = {type, rows, columns, nullptr};
    m.values = scoped_array(rows * columns, matrix_value_size(m));
    return m;
}

matrix matrix_convert(matrix m, kmcl_type type)
{
    const matrix copy = matrix_zeros(type, m.rows, m.columns);
    for (size_t row = 0; row < m.rows; row++)
        for (size_t j = 0; j < m.columns; j++)
            matrix_set(copy, row, j, matrix_at(m, row, j));
    return copy;
}

outcome outcome_create(size_t rows, matrix centroids)
{
    return (outcome){
        .rows = rows,
        .labels = scoped_array(rows, sizeof(int32_t)),
        .centroids = centroids,
        .masses = scoped_array(centroids.rows, sizeof(double)),
    };
}

static bool same_bits(double a, double b)
{
    return memcmp(&a, &b, sizeof(double)) == 0;
}

const char *outcome_difference(outcome expected, outcome found)
{
    const matrix centroids = expected.centroids;
    if (found.rows != expected.rows || found.centroids.type != centroids.type ||
        found.centroids.rows != centroids.rows || found.centroids.columns != centroids.columns)
        return "the shape or the precision differs";
    if (found.iterations != expected.iterations || found.converged != expected.converged)
        return scoped_text("%zu iterations, converged %d; expected %zu, %d", found.iterations,
                           found.converged, expected.iterations, expected.converged);
    for (size_t cluster = 0; cluster < centroids.rows; cluster++) {
        for (size_t j = 0; j < centroids.columns; j++) {
            const double value = matrix_at(found.centroids, cluster, j);
            if (!same_bits(value, matrix_at(centroids, cluster, j)))
                return scoped_text("centroid %zu, feature %zu is %a; expected %a", cluster, j,
                                   value, matrix_at(centroids, cluster, j));
        }
    }
    for (size_t row = 0; row < expected.rows; row++)
        if (found.labels[row] != expected.labels[row])
            return scoped_text("row %zu has label %d; expected %d", row, found.labels[row],
                               expected.labels[row]);
    for (size_t cluster = 0; cluster < centroids.rows; cluster++)
        if (!same_bits(found.masses[cluster], expected.masses[cluster]))
            return scoped_text("cluster %zu has mass %a; expected %a", cluster,
                               found.masses[cluster], expected.masses[cluster]);
    if (found.clusters_in_use != expected.clusters_in_use)
        return scoped_text("%zu clusters in use; expected %zu", found.clusters_in_use,
                           expected.clusters_in_use);
    if (!same_bits(found.inertia, expected.inertia))
        return scoped_text("inertia %a; expected %a", found.inertia, expected.inertia);
    return nullptr;
}

static uint64_t fnv1a(uint64_t hash, const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

uint64_t outcome_digest(outcome result)
{
    uint64_t hash = fnv1a(result.iterations, result.labels, result.rows * sizeof(int32_t));
    hash = fnv1a(hash, result.centroids.values, matrix_bytes(result.centroids));
    hash = fnv1a(hash, result.masses, result.centroids.rows * sizeof(double));
    return fnv1a(hash, &result.inertia, sizeof(double));
}
