/* kmeans_cl._native: options, devices and contexts. _native.pyi gives every signature. */
#include "bridge.h"

static PyObject *version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    return PyUnicode_FromString(kmcl_version());
}

static bool set_option(kmcl_options *options, PyObject *key, PyObject *value)
{
    PyObject *text = PyObject_Str(value);
    const char *key_bytes = nullptr;
    const char *value_bytes = nullptr;
    if (text && PyArg_Parse(key, "s", &key_bytes) && PyArg_Parse(text, "s", &value_bytes)) {
        const kmcl_status status = kmcl_options_set(options, key_bytes, value_bytes);
        if (status != KMCL_OK)
            raise_status(status);
    }
    Py_XDECREF(text);
    return !PyErr_Occurred();
}

static PyObject *make_options(PyObject *Py_UNUSED(module), PyObject *settings)
{
    kmcl_options *options = nullptr;
    const kmcl_status status = kmcl_options_create(&options);
    PyObject *capsule = wrap(status, OPTIONS, options, nullptr);
    PyObject *key = nullptr;
    PyObject *value = nullptr;
    for (Py_ssize_t position = 0; capsule && PyDict_Next(settings, &position, &key, &value);)
        if (!set_option(options, key, value))
            Py_CLEAR(capsule);
    return capsule;
}

static PyObject *describe_device(const kmcl_device_info *device)
{
    const char *kind = device->kind == KMCL_DEVICE_CPU   ? "cpu"
                       : device->kind == KMCL_DEVICE_GPU ? "gpu"
                                                         : "other";
    return Py_BuildValue("(sssssIKz)", device->id, device->name, device->platform, device->driver,
                         kind, device->compute_units, (unsigned long long)device->memory_bytes,
                         device->unusable);
}

static PyObject *devices(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    const kmcl_device_info *all = nullptr;
    size_t count = 0;
    kmcl_status status = KMCL_OK;
    WITHOUT_GIL(status = kmcl_devices(&all, &count));
    PyObject *list = status == KMCL_OK ? PyList_New(0) : raise_status(status);
    for (size_t i = 0; list && i < count; i++)
        append_to(&list, describe_device(&all[i]));
    return list;
}

static PyObject *select_device(PyObject *Py_UNUSED(module), PyObject *argument)
{
    const char *selector = nullptr;
    if (!PyArg_Parse(argument, "s", &selector))
        return nullptr;
    const kmcl_device_info *device = nullptr;
    kmcl_status status = KMCL_OK;
    WITHOUT_GIL(status = kmcl_device_select(selector, &device));
    return status == KMCL_OK ? describe_device(device) : raise_status(status);
}

static PyObject *strategies(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && kmcl_strategy_at(i); i++)
        append_to(&list, Py_BuildValue("(ss)", kmcl_strategy_at(i)->name,
                                       kmcl_strategy_at(i)->description));
    return list;
}

static PyObject *make_context(PyObject *Py_UNUSED(module), PyObject *argument)
{
    kmcl_options *options = nullptr;
    if (!as_options(argument, &options))
        return nullptr;
    kmcl_context *context = nullptr;
    kmcl_status status = KMCL_OK;
    WITHOUT_GIL(status = kmcl_context_create(options, &context));
    return wrap(status, CONTEXT, context, nullptr);
}

static PyObject *build_seconds(PyObject *Py_UNUSED(module), PyObject *argument)
{
    kmcl_context *context = nullptr;
    if (!as_context(argument, &context))
        return nullptr;
    double seconds = 0;
    WITHOUT_GIL(seconds = kmcl_context_build_seconds(context));
    return PyFloat_FromDouble(seconds);
}

static PyObject *tuning_note(PyObject *Py_UNUSED(module), PyObject *argument)
{
    kmcl_context *context = nullptr;
    if (!as_context(argument, &context))
        return nullptr;
    const char *note = kmcl_tuning_note(context);
    return PyUnicode_DecodeFSDefault(note ? note : "");
}

static PyMethodDef functions[] = {
    {"version", version, METH_NOARGS, nullptr},
    {"options", make_options, METH_O, nullptr},
    {"devices", devices, METH_NOARGS, nullptr},
    {"select_device", select_device, METH_O, nullptr},
    {"strategies", strategies, METH_NOARGS, nullptr},
    {"context", make_context, METH_O, nullptr},
    {"build_seconds", build_seconds, METH_O, nullptr},
    {"tuning_note", tuning_note, METH_O, nullptr},
    {nullptr, nullptr, 0, nullptr},
};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "kmeans_cl._native",
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module && (!define_loans() || PyModule_AddFunctions(module, data_functions) != 0 ||
                   PyModule_AddFunctions(module, fit_functions) != 0 ||
                   PyModule_AddFunctions(module, model_functions) != 0))
        Py_CLEAR(module);
    return module;
}
