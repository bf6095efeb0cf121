/* Failing with a message. */
#ifndef KMCL_BASE_STATUS_H
#define KMCL_BASE_STATUS_H

#include <kmeans_cl/common.h>

/* Sets this thread's message. The arguments may include kmcl_last_error(). */
[[gnu::format(printf, 1, 2)]] void kmcl_set_error(const char *format, ...);

/* A macro, so that static analysis sees which status comes back. */
#define KMCL_FAIL(status, ...) (kmcl_set_error(__VA_ARGS__), (status))

#define KMCL_OUT_OF_MEMORY() KMCL_FAIL(KMCL_ERROR_MEMORY, "out of host memory")

/* For functions with nothing to clean up. */
#define KMCL_TRY(call)                                                                             \
    do {                                                                                           \
        const kmcl_status tried = (call);                                                          \
        if (tried != KMCL_OK)                                                                      \
            return tried;                                                                          \
    } while (0)

/* Refuses a NULL argument of a public function. */
#define KMCL_REQUIRE(pointer)                                                                      \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return KMCL_FAIL(KMCL_ERROR_INPUT, "%s: `%s` is NULL", __func__, #pointer);            \
    } while (0)

#endif
