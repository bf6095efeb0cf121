/* What the linker's --wrap calls in place of the functions that meson.build lists. Retaining and
 * releasing are counted but never fail, since a caller could do nothing about it. */
#include "inject.h"

#include <CL/cl.h>
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses) */

#pragma weak __real_strbuffer_append_byte

#define WRAPPER(type, name, parameters)                                                            \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters

/* Jansson 2.14 ignores a failure to grow the buffer of its parser's current token, and may then
 * overrun it. No caller can prevent that, so this one allocation is left out. */
static thread_local bool in_json_token;

WRAPPER(int, strbuffer_append_byte, (void *buffer, char byte))
{
    in_json_token = true;
    const int failed = __real_strbuffer_append_byte(buffer, byte);
    in_json_token = false;
    return failed;
}

static bool lacks_memory(const char *function)
{
    const bool fails = !in_json_token && call_fails(function);
    if (fails)
        errno = ENOMEM;
    return fails;
}

#define ALLOCATES(type, name, parameters, arguments)                                               \
    WRAPPER(type, name, parameters)                                                                \
    {                                                                                              \
        return lacks_memory(#name) ? nullptr : block_taken(__real_##name arguments);               \
    }

#define REALLOCATES(name, parameters, arguments)                                                   \
    WRAPPER(void *, name, parameters)                                                              \
    {                                                                                              \
        void *moved = lacks_memory(#name) ? nullptr : __real_##name arguments;                     \
        if (moved)                                                                                 \
            block_returned(block);                                                                 \
        return block_taken(moved);                                                                 \
    }

#define FREES(type, name, parameters, arguments)                                                   \
    WRAPPER(type, name, parameters)                                                                \
    {                                                                                              \
        block_returned(block);                                                                     \
        return __real_##name arguments;                                                            \
    }

/* clang-format off */
ALLOCATES(void *, malloc, (size_t a), (a))
ALLOCATES(void *, calloc, (size_t a, size_t b), (a, b))
ALLOCATES(void *, aligned_alloc, (size_t a, size_t b), (a, b))
ALLOCATES(char *, strdup, (const char *a), (a))
ALLOCATES(char *, strndup, (const char *a, size_t b), (a, b))
ALLOCATES(FILE *, fopen64, (const char *a, const char *b), (a, b))
ALLOCATES(FILE *, open_memstream, (char **a, size_t *b), (a, b))
ALLOCATES(locale_t, newlocale, (int a, const char *b, locale_t c), (a, b, c))
REALLOCATES(realloc, (void *block, size_t a), (block, a))
REALLOCATES(reallocarray, (void *block, size_t a, size_t b), (block, a, b))
FREES(void, free, (void *block), (block))
FREES(void, freelocale, (locale_t block), (block))
FREES(int, fclose, (FILE *block), (block))
FREES(int, munmap, (void *block, size_t a), (block, a))
/* clang-format on */

WRAPPER(void *, mmap64, (void *a, size_t b, int c, int d, int e, off_t f))
{
    void *block = lacks_memory("mmap") ? MAP_FAILED : __real_mmap64(a, b, c, d, e, f);
    return block == MAP_FAILED ? block : block_taken(block);
}

WRAPPER(int, asprintf, (char **text, const char *format, ...))
{
    va_list arguments;
    va_start(arguments, format);
    const int length = lacks_memory("asprintf") ? -1 : vasprintf(text, format, arguments);
    va_end(arguments);
    if (length >= 0)
        block_taken(*text);
    return length;
}

WRAPPER(int, pthread_create, (pthread_t * a, const pthread_attr_t *b, void *(*c)(void *), void *d))
{
    return call_fails("pthread_create") ? EAGAIN : __real_pthread_create(a, b, c, d);
}

/* Waiting for the disk would take most of the tests' time. */
WRAPPER(int, fsync, ([[maybe_unused]] int file))
{
    return lacks_memory("fsync") ? -1 : 0;
}

/* Each launch seems to take this long, so that the tuner makes few timings, and the same in each
 * run. */
constexpr int SECONDS_PER_LAUNCH = 1000;

static atomic_long launches;

static cl_command_queue counting_a_launch(cl_command_queue queue)
{
    launches++;
    return queue;
}

WRAPPER(int, clock_gettime, (clockid_t clock, struct timespec *now))
{
    const int failed = __real_clock_gettime(clock, now);
    now->tv_sec += SECONDS_PER_LAUNCH * launches;
    return failed;
}

#define FAILURE CL_OUT_OF_RESOURCES

static void *refuse(cl_int *code)
{
    if (code)
        *code = FAILURE;
    return nullptr;
}

#define CREATES(type, name, parameters, arguments)                                                 \
    WRAPPER(type, name, parameters)                                                                \
    {                                                                                              \
        type made = call_fails(#name) ? refuse(code) : __real_##name arguments;                    \
        objects_taken(made != nullptr);                                                            \
        return made;                                                                               \
    }

#define CALLS(name, parameters, arguments)                                                         \
    WRAPPER(cl_int, name, parameters)                                                              \
    {                                                                                              \
        return call_fails(#name) ? FAILURE : __real_##name arguments;                              \
    }

#define EVENTS cl_uint waits, const cl_event *list, cl_event *event
#define ENQUEUES(name, parameters, ...)                                                            \
    WRAPPER(cl_int, name, parameters)                                                              \
    {                                                                                              \
        const cl_int code =                                                                        \
            call_fails(#name) ? FAILURE : __real_##name(__VA_ARGS__, waits, list, event);          \
        objects_taken(code == CL_SUCCESS && event);                                                \
        return code;                                                                               \
    }

/* As when a command has failed: the wait is over all the same. */
#define WAITS(name, parameters, arguments)                                                         \
    WRAPPER(cl_int, name, parameters)                                                              \
    {                                                                                              \
        const cl_int code = __real_##name arguments;                                               \
        return call_fails(#name) ? FAILURE : code;                                                 \
    }

#define ANSWER cl_uint property, size_t size, void *value, size_t *written
#define QUERIES(name, type) CALLS(name, (type a, ANSWER), (a, property, size, value, written))

#define COUNTS(name, type, change)                                                                 \
    WRAPPER(cl_int, name, (type object))                                                           \
    {                                                                                              \
        objects_taken(change);                                                                     \
        return __real_##name(object);                                                              \
    }

typedef void CL_CALLBACK on_error(const char *, const void *, size_t, void *);
typedef void CL_CALLBACK on_built(cl_program, void *);
typedef void CL_CALLBACK on_release(cl_mem, void *);

/* clang-format off */
CREATES(cl_context, clCreateContext,
        (const cl_context_properties *a, cl_uint b, const cl_device_id *c, on_error *d, void *e,
         cl_int *code), (a, b, c, d, e, code))
CREATES(cl_command_queue, clCreateCommandQueue,
        (cl_context a, cl_device_id b, cl_command_queue_properties c, cl_int *code),
        (a, b, c, code))
CREATES(cl_mem, clCreateBuffer, (cl_context a, cl_mem_flags b, size_t c, void *d, cl_int *code),
        (a, b, c, d, code))
CREATES(cl_kernel, clCreateKernel, (cl_program a, const char *b, cl_int *code), (a, b, code))
CREATES(cl_program, clCreateProgramWithSource,
        (cl_context a, cl_uint b, const char **c, const size_t *d, cl_int *code),
        (a, b, c, d, code))
CREATES(cl_program, clCreateProgramWithBinary,
        (cl_context a, cl_uint b, const cl_device_id *c, const size_t *d, const unsigned char **e,
         cl_int *f, cl_int *code), (a, b, c, d, e, f, code))

CALLS(clBuildProgram,
      (cl_program a, cl_uint b, const cl_device_id *c, const char *d, on_built *e, void *f),
      (a, b, c, d, e, f))
CALLS(clFlush, (cl_command_queue a), (a))
CALLS(clSetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void *d), (a, b, c, d))
CALLS(clSetMemObjectDestructorCallback, (cl_mem a, on_release *b, void *c), (a, b, c))

ENQUEUES(clEnqueueBarrierWithWaitList, (cl_command_queue a, EVENTS), a)
ENQUEUES(clEnqueueMarkerWithWaitList, (cl_command_queue a, EVENTS), a)
ENQUEUES(clEnqueueCopyBuffer,
         (cl_command_queue a, cl_mem b, cl_mem c, size_t d, size_t e, size_t f, EVENTS),
         a, b, c, d, e, f)
ENQUEUES(clEnqueueFillBuffer,
         (cl_command_queue a, cl_mem b, const void *c, size_t d, size_t e, size_t f, EVENTS),
         a, b, c, d, e, f)
ENQUEUES(clEnqueueNDRangeKernel,
         (cl_command_queue a, cl_kernel b, cl_uint c, const size_t *d, const size_t *e,
          const size_t *f, EVENTS), counting_a_launch(a), b, c, d, e, f)
ENQUEUES(clEnqueueReadBuffer,
         (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, void *f, EVENTS),
         a, b, c, d, e, f)
ENQUEUES(clEnqueueWriteBuffer,
         (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, const void *f, EVENTS),
         a, b, c, d, e, f)
ENQUEUES(clEnqueueUnmapMemObject, (cl_command_queue a, cl_mem b, void *c, EVENTS), a, b, c)

WAITS(clFinish, (cl_command_queue a), (a))
WAITS(clWaitForEvents, (cl_uint a, const cl_event *b), (a, b))

QUERIES(clGetCommandQueueInfo, cl_command_queue)
QUERIES(clGetDeviceInfo, cl_device_id)
QUERIES(clGetEventInfo, cl_event)
QUERIES(clGetEventProfilingInfo, cl_event)
QUERIES(clGetMemObjectInfo, cl_mem)
QUERIES(clGetPlatformInfo, cl_platform_id)
QUERIES(clGetProgramInfo, cl_program)
CALLS(clGetProgramBuildInfo, (cl_program a, cl_device_id b, ANSWER),
      (a, b, property, size, value, written))

COUNTS(clRetainCommandQueue, cl_command_queue, 1)
COUNTS(clRetainContext, cl_context, 1)
COUNTS(clRetainMemObject, cl_mem, 1)
COUNTS(clRetainProgram, cl_program, 1)
COUNTS(clReleaseCommandQueue, cl_command_queue, -1)
COUNTS(clReleaseContext, cl_context, -1)
COUNTS(clReleaseEvent, cl_event, -1)
COUNTS(clReleaseKernel, cl_kernel, -1)
COUNTS(clReleaseMemObject, cl_mem, -1)
COUNTS(clReleaseProgram, cl_program, -1)
/* clang-format on */

WRAPPER(void *, clEnqueueMapBuffer,
        (cl_command_queue a, cl_mem b, cl_bool c, cl_map_flags d, size_t e, size_t f, EVENTS,
         cl_int *code))
{
    void *mapped = call_fails("clEnqueueMapBuffer")
                       ? refuse(code)
                       : __real_clEnqueueMapBuffer(a, b, c, d, e, f, waits, list, event, code);
    objects_taken(mapped && event);
    return mapped;
}

/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
