/* Arrays to the device and back. */
#include "bridge.h"

static PyObject *make_data(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    kmcl_context *context = nullptr;
    kmcl_options *options = nullptr;
    PyObject *array = nullptr;
    int type = 0;
    int copy = 0;
    if (!PyArg_ParseTuple(arguments, "O&OiO&p", as_context, &context, &array, &type, as_options,
                          &options, &copy))
        return nullptr;
    const void *values = nullptr;
    kmcl_layout layout;
    PyObject *view = view_matrix(array, type, &values, &layout);
    if (!view)
        return nullptr;
    kmcl_data *data = nullptr;
    kmcl_status status = KMCL_OK;
    WITHOUT_GIL(status = copy ? kmcl_data_copy_from_host(context, values, layout, options, &data)
                              : kmcl_data_from_host(context, values, layout, options, &data));
    PyObject *capsule = wrap(status, DATA, data, copy ? nullptr : view);
    Py_DECREF(view);
    return capsule ? Py_BuildValue("(Ni)", capsule, (int)kmcl_data_precision(data)) : nullptr;
}

static PyObject *read_data(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    kmcl_data *data = nullptr;
    Py_buffer values;
    if (!PyArg_ParseTuple(arguments, "O&w*", as_data, &data, &values))
        return nullptr;
    PyObject *outcome = nullptr;
    const size_t rows = kmcl_data_rows(data);
    if (has_size(&values, rows, kmcl_data_features(data),
                 kmcl_type_size(kmcl_data_precision(data)))) {
        kmcl_status status = KMCL_OK;
        WITHOUT_GIL(status = kmcl_data_read(data, nullptr, rows, values.buf));
        outcome = none_or_raise(status);
    }
    PyBuffer_Release(&values);
    return outcome;
}

PyMethodDef data_functions[] = {
    {"data", make_data, METH_VARARGS, nullptr},
    {"read_data", read_data, METH_VARARGS, nullptr},
    {nullptr, nullptr, 0, nullptr},
};
