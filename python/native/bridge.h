/* What the functions of kmeans_cl._native share: errors, handles and arrays. */
#ifndef KMCL_PYTHON_BRIDGE_H
#define KMCL_PYTHON_BRIDGE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <kmeans_cl/kmeans_cl.h>

extern PyMethodDef data_functions[];
extern PyMethodDef fit_functions[];
extern PyMethodDef model_functions[];

/* Any call that may wait for a context releases the GIL: the fit that holds the context may need
 * the GIL for its progress callback. */
#define WITHOUT_GIL(statement)                                                                     \
    do {                                                                                           \
        PyThreadState *released = PyEval_SaveThread();                                             \
        statement;                                                                                 \
        PyEval_RestoreThread(released);                                                            \
    } while (0)

/* Raises the library's message, and returns NULL. */
PyObject *raise_status(kmcl_status status);
PyObject *none_or_raise(kmcl_status status);

typedef enum handle_kind {
    OPTIONS,
    CONTEXT,
    DATA,
    MODEL,
    RESULT,
} handle_kind;

/* A capsule that owns what a call made, or that call's error. It keeps `keep` alive, if given. */
PyObject *wrap(kmcl_status status, handle_kind kind, void *handle, PyObject *keep);

/* "O&" converters. */
int as_options(PyObject *object, void *options);
int as_context(PyObject *object, void *context);
int as_data(PyObject *object, void *data);
int as_model(PyObject *object, void *model);
int as_result(PyObject *object, void *result);
int as_data_or_none(PyObject *object, void *data);
int as_model_or_none(PyObject *object, void *model);

/* Describes a 2-D array of any strides. The memoryview that it returns pins the values. */
PyObject *view_matrix(PyObject *array, int type, const void **values, kmcl_layout *layout);

/* False, with an exception, unless the buffer holds exactly rows x columns items of `size`. */
bool has_size(const Py_buffer *buffer, size_t rows, size_t columns, size_t size);

/* Appends a new reference to a list, or drops both and leaves NULL. */
void append_to(PyObject **list, PyObject *item);

/* A buffer over bytes of `owner`'s, or None for NULL. The type is defined once, beforehand. */
bool define_loans(void);
PyObject *lend(PyObject *owner, const void *bytes, size_t size);

/* (precision, features, centroids, scaled centroids, offset, scale, columns, metric). Takes over
 * the model. */
PyObject *describe_model(kmcl_model *model);

#endif
