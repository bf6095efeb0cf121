/* libkmeans_cl: exact k-means on OpenCL devices.
 *
 * Errors. A function that can fail returns a kmcl_status and leaves a message for
 * kmcl_last_error(). Its handles stay usable and a handle it would have made is NULL. The library
 * never prints, exits or aborts, and never writes to the caller's input.
 *
 * Lifetimes. Free handles in any order: each keeps alive what it needs. Freeing NULL does nothing.
 *
 * Threads. Any number of threads may use one handle at once through const pointers, and a context
 * through any pointer. A call that changes or frees a handle needs it to itself. */
#ifndef KMEANS_CL_H
#define KMEANS_CL_H

#include <kmeans_cl/common.h>
#include <kmeans_cl/data.h>
#include <kmeans_cl/device.h>
#include <kmeans_cl/fit.h>
#include <kmeans_cl/model.h>
#include <kmeans_cl/options.h>
#include <kmeans_cl/predict.h>
#include <kmeans_cl/primitives.h>
#include <kmeans_cl/ranks.h>
#include <kmeans_cl/strategy.h>
#include <kmeans_cl/tune.h>

#endif
