/* Arrays to the device and back. */
#include "bridge.h"

static PyObject *make_data(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    kmcl_context *context = NULL;
    kmcl_options *options = NULL;
    PyObject *array = NULL;
    int type = 0;
    int copy = 0;
    if (!PyArg_ParseTuple(arguments, "O&OiO&p", as_context, &context, &array, &type, as_options,
                          &options, &copy))
        return NULL;
    const void *values = NULL;
    kmcl_layout layout;
    PyObject *view = view_matrix(array, type, &values, &layout);
    if (!view)
        return NULL;
    kmcl_data *data = NULL;
    kmcl_status status = KMCL_OK;
    WITHOUT_GIL(status = copy ? kmcl_data_copy_from_host(context, values, layout, options, &data)
                              : kmcl_data_from_host(context, values, layout, options, &data));
    PyObject *capsule = wrap(status, DATA, data, copy ? NULL : view);
    Py_DECREF(view);
    return capsule ? Py_BuildValue("(Ni)", capsule, (int)kmcl_data_precision(data)) : NULL;
}

static PyObject *read_data(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    kmcl_data *data = NULL;
    Py_buffer values;
    if (!PyArg_ParseTuple(arguments, "O&w*", as_data, &data, &values))
        return NULL;
    PyObject *outcome = NULL;
    const size_t rows = kmcl_data_rows(data);
    if (has_size(&values, rows, kmcl_data_features(data),
                 kmcl_type_size(kmcl_data_precision(data)))) {
        kmcl_status status = KMCL_OK;
        WITHOUT_GIL(status = kmcl_data_read(data, NULL, rows, values.buf));
        outcome = none_or_raise(status);
    }
    PyBuffer_Release(&values);
    return outcome;
}

PyMethodDef data_functions[] = {
    {"data", make_data, METH_VARARGS, NULL},
    {"read_data", read_data, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
