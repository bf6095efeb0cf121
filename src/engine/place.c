#include "engine/place.h"

#include "base/layout.h"
#include "base/sizes.h"
#include "primitives/convert.h"
#include "runtime/pager.h"

kmcl_rows kmcl_shape_in_job(const kmcl_job *job, const kmcl_data *data, kmcl_type precision)
{
    kmcl_rows shape =
        kmcl_rows_shaped(job->context, precision, data->rows.count, data->rows.features);
    if (job->pager) {
        shape.paged = true;
        shape.chunk_rows = kmcl_paging_of(job)->chunk_rows;
        shape.chunks = kmcl_divide_up(shape.count, shape.chunk_rows);
    }
    return shape;
}

/* In the stored type, and in the chunks of `shape`. */
static cl_mem *place_stored(kmcl_job *job, const kmcl_stored *store, const kmcl_rows *shape)
{
    if (shape->paged)
        return kmcl_page_stored(job, shape, store);
    const kmcl_rows *own = &store->rows;
    if (own->values && own->chunks == shape->chunks &&
        (own->chunks <= 1 || own->chunk_rows == shape->chunk_rows))
        return own->values;
    cl_mem *values = kmcl_per_row_array(job, shape, kmcl_row_bytes(own));
    for (size_t chunk = 0; kmcl_ok(job) && chunk < shape->chunks; chunk++)
        (own->values ? kmcl_copy_rows : kmcl_upload_rows)(
            job, store, chunk * shape->chunk_rows, kmcl_rows_in(shape, chunk), values[chunk]);
    return values;
}

cl_mem *kmcl_place(kmcl_job *job, const kmcl_data *data, kmcl_scaling scaling,
                   const kmcl_rows *shape)
{
    kmcl_rows rows = *shape;
    rows.precision = data->store.rows.precision;
    rows.values = place_stored(job, &data->store, shape);
    if (kmcl_is_compact(rows.precision))
        kmcl_widen_rows(job, &rows, shape->precision);
    if (rows.precision != shape->precision || scaling.offset)
        kmcl_convert_rows(job, &rows, shape->precision, scaling);
    return rows.values;
}
