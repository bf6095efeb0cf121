/* A writable buffer over memory that another object owns, so that large centroids are not copied.
 */
#include "bridge.h"

typedef struct loan {
    PyObject base;
    PyObject *owner;
    void *bytes;
    Py_ssize_t size;
} loan;

static PyTypeObject *loan_type;

static int get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    return PyBuffer_FillInfo(view, self, ((loan *)self)->bytes, ((loan *)self)->size, 0, flags);
}

static void deallocate(PyObject *self)
{
    Py_XDECREF(((loan *)self)->owner);
    PyObject_Free(self);
    Py_DECREF(loan_type);
}

bool define_loans(void)
{
    /* Python takes functions as plain pointers, which ISO C leaves to the platform. */
    PyType_Slot slots[] = {{Py_bf_getbuffer, __extension__(void *) get_buffer},
                           {Py_tp_dealloc, __extension__(void *) deallocate},
                           {0, nullptr}};
    PyType_Spec spec = {"kmeans_cl._native.Loan", sizeof(loan), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    loan_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return loan_type != nullptr;
}

PyObject *lend(PyObject *owner, const void *bytes, size_t size)
{
    if (!bytes)
        return Py_NewRef(Py_None);
    loan *made = (loan *)PyType_GenericAlloc(loan_type, 0);
    if (made)
        *made = (loan){made->base, Py_NewRef(owner), (void *)bytes, (Py_ssize_t)size};
    return (PyObject *)made;
}
