#include "bridge.h"

#include <string.h>

static const char *const capsule_names[] = {
    [OPTIONS] = "kmeans_cl.options", [CONTEXT] = "kmeans_cl.context", [DATA] = "kmeans_cl.data",
    [MODEL] = "kmeans_cl.model",     [RESULT] = "kmeans_cl.result",
};

PyObject *raise_status(kmcl_status status)
{
    const bool is_runtime = status == KMCL_ERROR_DEVICE || status == KMCL_ERROR_MEMORY;
    PyErr_Format(is_runtime ? PyExc_RuntimeError : PyExc_ValueError, "%s", kmcl_last_error());
    return nullptr;
}

PyObject *none_or_raise(kmcl_status status)
{
    return status == KMCL_OK ? Py_NewRef(Py_None) : raise_status(status);
}

static void free_handle(handle_kind kind, void *handle)
{
    switch (kind) {
    case OPTIONS:
        kmcl_options_free(handle);
        break;
    case CONTEXT:
        WITHOUT_GIL(kmcl_context_free(handle));
        break;
    case DATA:
        WITHOUT_GIL(kmcl_data_free(handle));
        break;
    case MODEL:
        kmcl_model_free(handle);
        break;
    case RESULT:
        WITHOUT_GIL(kmcl_result_free(handle));
        break;
    }
}

static void destroy_capsule(PyObject *capsule)
{
    const char *name = PyCapsule_GetName(capsule);
    handle_kind kind = OPTIONS;
    while (kind < RESULT && name != capsule_names[kind])
        kind++;
    free_handle(kind, PyCapsule_GetPointer(capsule, name));
    Py_XDECREF((PyObject *)PyCapsule_GetContext(capsule));
}

PyObject *wrap(kmcl_status status, handle_kind kind, void *handle, PyObject *keep)
{
    PyObject *capsule = status == KMCL_OK
                            ? PyCapsule_New(handle, capsule_names[kind], destroy_capsule)
                            : raise_status(status);
    if (capsule)
        PyCapsule_SetContext(capsule, Py_XNewRef(keep));
    else
        free_handle(kind, handle);
    return capsule;
}

static int unwrap(PyObject *object, handle_kind kind, void *into)
{
    void *handle = PyCapsule_GetPointer(object, capsule_names[kind]);
    memcpy(into, &handle, sizeof handle);
    return handle != nullptr;
}

int as_options(PyObject *object, void *options)
{
    return unwrap(object, OPTIONS, options);
}

int as_context(PyObject *object, void *context)
{
    return unwrap(object, CONTEXT, context);
}

int as_data(PyObject *object, void *data)
{
    return unwrap(object, DATA, data);
}

int as_model(PyObject *object, void *model)
{
    return unwrap(object, MODEL, model);
}

int as_result(PyObject *object, void *result)
{
    return unwrap(object, RESULT, result);
}

int as_data_or_none(PyObject *object, void *data)
{
    return object == Py_None || as_data(object, data);
}

int as_model_or_none(PyObject *object, void *model)
{
    return object == Py_None || as_model(object, model);
}

PyObject *view_matrix(PyObject *array, int type, const void **values, kmcl_layout *layout)
{
    PyObject *view = PyMemoryView_FromObject(array);
    Py_buffer buffer;
    if (!view || PyObject_GetBuffer(view, &buffer, PyBUF_STRIDES) != 0) {
        Py_XDECREF(view);
        return nullptr;
    }
    if (buffer.ndim == 2 && (size_t)buffer.itemsize == kmcl_type_size((kmcl_type)type)) {
        *values = buffer.buf;
        *layout = (kmcl_layout){(kmcl_type)type, (size_t)buffer.shape[0], (size_t)buffer.shape[1],
                                buffer.strides[0], buffer.strides[1]};
    } else {
        PyErr_SetString(PyExc_ValueError, "expected a 2-D array of the given type");
        Py_CLEAR(view);
    }
    PyBuffer_Release(&buffer);
    return view;
}

bool has_size(const Py_buffer *buffer, size_t rows, size_t columns, size_t size)
{
    if ((size_t)buffer->len == rows * columns * size)
        return true;
    PyErr_Format(PyExc_ValueError, "expected room for %zu x %zu values", rows, columns);
    return false;
}

void append_to(PyObject **list, PyObject *item)
{
    if (!item || PyList_Append(*list, item) != 0)
        Py_CLEAR(*list);
    Py_XDECREF(item);
}
