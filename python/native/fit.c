/* Fitting, with progress and Ctrl-C. */
#include "bridge.h"

#include <time.h>

/* Taking the GIL can cost 5 ms while another thread runs Python, so it is not done every step. */
constexpr double SECONDS_BETWEEN_SIGNAL_CHECKS = 0.1;

typedef struct watcher {
    PyObject *report; /* a callable, or None */
    PyThreadState *thread;
    double checked;
} watcher;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool on_progress(const kmcl_progress *progress, void *user)
{
    watcher *w = user;
    if (w->report == Py_None && now() - w->checked < SECONDS_BETWEEN_SIGNAL_CHECKS)
        return true;
    PyEval_RestoreThread(w->thread);
    if (PyErr_CheckSignals() == 0 && w->report != Py_None &&
        progress->stage == KMCL_STAGE_ITERATING) {
        PyObject *ignored = PyObject_CallFunction(w->report, "nK", (Py_ssize_t)progress->step,
                                                  (unsigned long long)progress->moved);
        Py_XDECREF(ignored);
    }
    const bool go_on = !PyErr_Occurred();
    w->thread = PyEval_SaveThread();
    w->checked = now();
    return go_on;
}

static PyObject *describe_measurements(const kmcl_summary *summary)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < summary->measurement_count; i++) {
        const kmcl_measurement *m = &summary->measurements[i];
        append_to(&list, Py_BuildValue("(nnssnnnd)", (Py_ssize_t)m->run, (Py_ssize_t)m->iteration,
                                       m->kernel, m->strategy, (Py_ssize_t)m->global_size,
                                       (Py_ssize_t)m->local_size, (Py_ssize_t)m->vector_length,
                                       m->seconds));
    }
    return list;
}

static PyObject *describe_candidates(const kmcl_summary *summary)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < summary->candidate_count; i++) {
        const kmcl_candidate *c = &summary->candidates[i];
        append_to(&list,
                  Py_BuildValue("(ndd)", (Py_ssize_t)c->clusters, c->inertia, c->silhouette));
    }
    return list;
}

static PyObject *describe_streaming(const kmcl_streaming *streaming)
{
    if (streaming->chunk_rows == 0)
        Py_RETURN_NONE;
    return Py_BuildValue("{snsnsK}", "chunk_rows", (Py_ssize_t)streaming->chunk_rows, "peak_bytes",
                         (Py_ssize_t)streaming->peak_bytes, "moved_bytes",
                         (unsigned long long)streaming->moved_bytes);
}

static PyObject *describe_result(PyObject *capsule, kmcl_result *result)
{
    const kmcl_summary *s = kmcl_result_summary(result);
    const kmcl_refinement refined = s->refinement;
    return Py_BuildValue(
        "(NNdnNnN{ssssssss}NNN(nn)(nnnd))", capsule, describe_model(kmcl_result_take_model(result)),
        s->inertia, (Py_ssize_t)s->iterations, PyBool_FromLong(s->converged),
        (Py_ssize_t)s->clusters_in_use,
        PyByteArray_FromStringAndSize((const char *)s->masses,
                                      (Py_ssize_t)(s->clusters * sizeof *s->masses)),
        "pipeline", s->plan.pipeline, "labeling", s->plan.labeling, "mass_update",
        s->plan.mass_update, "centroid_update", s->plan.centroid_update, describe_measurements(s),
        describe_candidates(s), describe_streaming(&s->streaming), (Py_ssize_t)s->batches,
        (Py_ssize_t)s->batch_size, (Py_ssize_t)refined.trials, (Py_ssize_t)refined.kept,
        (Py_ssize_t)refined.iterations, refined.inertia_before);
}

static PyObject *fit(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    kmcl_data *data = nullptr;
    kmcl_options *options = nullptr;
    Py_buffer seen = {}; /* given for a partial fit, with a double per cluster */
    watcher w = {.checked = now()};
    kmcl_fit_extras extras = {.progress = on_progress, .user = &w};
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&O|w*", as_data, &data, as_options, &options,
                          as_data_or_none, &extras.weights, as_model_or_none, &extras.start,
                          &w.report, &seen))
        return nullptr;
    kmcl_result *result = nullptr;
    w.thread = PyEval_SaveThread();
    const kmcl_status status = seen.buf
                                   ? kmcl_partial_fit(data, options, &extras, seen.buf, &result)
                                   : kmcl_fit(data, options, &extras, &result);
    PyEval_RestoreThread(w.thread);
    PyBuffer_Release(&seen);
    if (status == KMCL_CANCELLED)
        return nullptr; /* with the exception that on_progress() met */
    PyObject *capsule = wrap(status, RESULT, result, nullptr);
    return capsule ? describe_result(capsule, result) : nullptr;
}

static PyObject *read_labels(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    kmcl_result *result = nullptr;
    Py_buffer labels;
    if (!PyArg_ParseTuple(arguments, "O&w*", as_result, &result, &labels))
        return nullptr;
    PyObject *outcome = nullptr;
    if (has_size(&labels, kmcl_result_summary(result)->points, 1, sizeof(int32_t))) {
        kmcl_status status = KMCL_OK;
        WITHOUT_GIL(status = kmcl_result_labels(result, labels.buf));
        outcome = none_or_raise(status);
    }
    PyBuffer_Release(&labels);
    return outcome;
}

PyMethodDef fit_functions[] = {
    {"fit", fit, METH_VARARGS, nullptr},
    {"read_labels", read_labels, METH_VARARGS, nullptr},
    {nullptr, nullptr, 0, nullptr},
};
