/* Making, applying, saving and loading models. */
#include "bridge.h"

static PyObject *describe_columns(const kmcl_model *model)
{
    PyObject *list = PyList_New(0);
    for (size_t j = 0; list && kmcl_model_column(model, j); j++)
        append_to(&list, PyUnicode_FromString(kmcl_model_column(model, j)));
    return list;
}

PyObject *describe_model(kmcl_model *model)
{
    PyObject *owner = wrap(KMCL_OK, MODEL, model, nullptr);
    if (!owner)
        return nullptr;
    const kmcl_type precision = kmcl_model_precision(model);
    const size_t clusters = kmcl_model_clusters(model);
    const size_t features = kmcl_model_features(model);
    const size_t bytes = clusters * features * kmcl_type_size(precision);
    const kmcl_scaling scaling = kmcl_model_scaling(model);
    PyObject *parts = Py_BuildValue(
        "(inNNNNNi)", (int)precision, (Py_ssize_t)features,
        lend(owner, kmcl_model_centroids(model), bytes),
        lend(owner, scaling.offset ? kmcl_model_scaled_centroids(model) : nullptr, bytes),
        lend(owner, scaling.offset, features * sizeof(double)),
        lend(owner, scaling.scale, features * sizeof(double)), describe_columns(model),
        (int)kmcl_model_metric(model));
    Py_DECREF(owner);
    return parts;
}

static PyObject *make_model(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *array = nullptr;
    int type = 0;
    int metric = KMCL_METRIC_EUCLIDEAN;
    Py_buffer offset = {};
    Py_buffer scale = {};
    if (!PyArg_ParseTuple(arguments, "Oi|iy*y*", &array, &type, &metric, &offset, &scale))
        return nullptr;
    const void *values = nullptr;
    kmcl_layout layout;
    PyObject *view = view_matrix(array, type, &values, &layout);
    PyObject *capsule = nullptr;
    if (view && (!offset.buf || (has_size(&offset, 1, layout.columns, sizeof(double)) &&
                                 has_size(&scale, 1, layout.columns, sizeof(double))))) {
        kmcl_model *model = nullptr;
        const kmcl_scaling scaling = {offset.buf, scale.buf};
        kmcl_status status = kmcl_model_create_scaled(values, layout, scaling, &model);
        if (status == KMCL_OK)
            status = kmcl_model_set_metric(model, (kmcl_metric)metric);
        if (status != KMCL_OK)
            kmcl_model_free(model);
        capsule = wrap(status, MODEL, model, nullptr);
    }
    Py_XDECREF(view);
    PyBuffer_Release(&scale);
    PyBuffer_Release(&offset);
    return capsule;
}

static PyObject *set_columns(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    kmcl_model *model = nullptr;
    PyObject *list = nullptr;
    if (!PyArg_ParseTuple(arguments, "O&O!", as_model, &model, &PyList_Type, &list))
        return nullptr;
    const Py_ssize_t count = PyList_Size(list);
    if ((size_t)count != kmcl_model_features(model))
        return PyErr_Format(PyExc_ValueError, "expected one name for each feature");
    const char **names = PyMem_Calloc((size_t)count, sizeof *names);
    if (!names)
        return PyErr_NoMemory();
    Py_ssize_t j = 0;
    while (j < count && PyArg_Parse(PyList_GetItem(list, j), "s", &names[j]))
        j++;
    PyObject *outcome = j == count ? none_or_raise(kmcl_model_set_columns(model, names)) : nullptr;
    PyMem_Free(names);
    return outcome;
}

static PyObject *save(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    kmcl_model *model = nullptr;
    const char *path = nullptr;
    if (!PyArg_ParseTuple(arguments, "O&y", as_model, &model, &path))
        return nullptr;
    kmcl_status status = KMCL_OK;
    WITHOUT_GIL(status = kmcl_model_save(model, path));
    return none_or_raise(status);
}

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *argument)
{
    const char *path = nullptr;
    if (!PyArg_Parse(argument, "y", &path))
        return nullptr;
    kmcl_model *model = nullptr;
    kmcl_status status = KMCL_OK;
    WITHOUT_GIL(status = kmcl_model_load(path, &model));
    return status == KMCL_OK ? describe_model(model) : raise_status(status);
}

static PyObject *predict(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    kmcl_model *model = nullptr;
    kmcl_data *data = nullptr;
    kmcl_options *options = nullptr;
    Py_buffer labels;
    if (!PyArg_ParseTuple(arguments, "O&O&O&w*", as_model, &model, as_data, &data, as_options,
                          &options, &labels))
        return nullptr;
    PyObject *outcome = nullptr;
    if (has_size(&labels, kmcl_data_rows(data), 1, sizeof(int32_t))) {
        kmcl_status status = KMCL_OK;
        WITHOUT_GIL(status = kmcl_predict(model, data, options, labels.buf));
        outcome = none_or_raise(status);
    }
    PyBuffer_Release(&labels);
    return outcome;
}

static PyObject *transform(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    kmcl_model *model = nullptr;
    kmcl_data *data = nullptr;
    Py_buffer distances;
    if (!PyArg_ParseTuple(arguments, "O&O&w*", as_model, &model, as_data, &data, &distances))
        return nullptr;
    PyObject *outcome = nullptr;
    if (has_size(&distances, kmcl_data_rows(data), kmcl_model_clusters(model),
                 kmcl_type_size(kmcl_data_precision(data)))) {
        kmcl_status status = KMCL_OK;
        WITHOUT_GIL(status = kmcl_transform(model, data, distances.buf));
        outcome = none_or_raise(status);
    }
    PyBuffer_Release(&distances);
    return outcome;
}

static PyObject *score(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    kmcl_model *model = nullptr;
    kmcl_data *data = nullptr;
    kmcl_data *weights = nullptr;
    kmcl_options *options = nullptr;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", as_model, &model, as_data, &data, as_data_or_none,
                          &weights, as_options, &options))
        return nullptr;
    double inertia = 0;
    kmcl_status status = KMCL_OK;
    WITHOUT_GIL(status = kmcl_score(model, data, weights, options, &inertia));
    return status == KMCL_OK ? PyFloat_FromDouble(inertia) : raise_status(status);
}

PyMethodDef model_functions[] = {
    {"model", make_model, METH_VARARGS, nullptr},
    {"set_columns", set_columns, METH_VARARGS, nullptr},
    {"save", save, METH_VARARGS, nullptr},
    {"load", load, METH_O, nullptr},
    {"predict", predict, METH_VARARGS, nullptr},
    {"transform", transform, METH_VARARGS, nullptr},
    {"score", score, METH_VARARGS, nullptr},
    {nullptr, nullptr, 0, nullptr},
};
