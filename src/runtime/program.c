#include "runtime/program.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/sizes.h"
#include "base/status.h"
#include "runtime/binary_cache.h"
#include "runtime/hopper.h"
#include "runtime/signals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No warnings: PoCL would print them, and the library never prints. */
static const char build_options[] = "-cl-std=CL1.2 -w";
static const char include_start[] = "#include \"";

/* Some drivers' compilers are not thread-safe, even between contexts. */
static pthread_mutex_t compiler_lock = PTHREAD_MUTEX_INITIALIZER;

constexpr int MAX_SOURCES = 128;

void kmcl_recipe_define(kmcl_recipe *recipe, const char *name, size_t value)
{
    const size_t used = strlen(recipe->defines);
    snprintf(recipe->defines + used, sizeof recipe->defines - used, "#define %s %zu\n", name,
             value);
}

void kmcl_recipe_add(kmcl_recipe *recipe, const char *file)
{
    const size_t used = strlen(recipe->includes);
    snprintf(recipe->includes + used, sizeof recipe->includes - used, "%s%s\"\n", include_start,
             file);
}

kmcl_recipe kmcl_recipe_for(kmcl_type precision)
{
    kmcl_recipe recipe = {};
    kmcl_recipe_define(&recipe, "REAL_BYTES", kmcl_type_size(precision));
    return recipe;
}

/* Writes `text` with each #include replaced by the embedded file, the first time it is named. */
static void expand(FILE *out, const char *text, bool included[MAX_SOURCES])
{
    for (const char *line = text; *line;) {
        const size_t length = strcspn(line, "\n");
        size_t found = MAX_SOURCES;
        if (strncmp(line, include_start, strlen(include_start)) == 0) {
            const char *path = line + strlen(include_start);
            for (size_t i = 0; i < MAX_SOURCES && kmcl_sources[i].path; i++)
                if (strncmp(path, kmcl_sources[i].path, strlen(kmcl_sources[i].path)) == 0)
                    found = i;
        }
        if (found == MAX_SOURCES) {
            fprintf(out, "%.*s\n", (int)length, line);
        } else if (!included[found]) {
            included[found] = true;
            expand(out, kmcl_sources[found].text, included);
        }
        line += length + (line[length] == '\n');
    }
}

/* PoCL compiles for a family of processors, so its compiler does not know of these itself. */
static bool has_vnni([[maybe_unused]] const kmcl_context *context)
{
#ifdef __x86_64__
    return context->device.info.kind == KMCL_DEVICE_CPU &&
           strcmp(context->device.platform, "Portable Computing Language") == 0 &&
           __builtin_cpu_supports("avx512vnni");
#else
    return false;
#endif
}

static char *assemble(const kmcl_context *context, const kmcl_recipe *recipe, size_t local_size)
{
    char *source = nullptr;
    size_t size = 0;
    FILE *out = open_memstream(&source, &size);
    if (!out)
        return nullptr;
    kmcl_recipe target = {};
    kmcl_recipe_define(&target, "CPU_KERNELS", context->cpu_kernels);
    kmcl_recipe_define(&target, "PORTABLE", context->portable);
    kmcl_recipe_define(&target, "TENSOR_CORES", context->tensor_cores);
    kmcl_recipe_define(&target, "HAS_VNNI", has_vnni(context));
    kmcl_recipe_define(&target, "FLOAT_LANES", context->lanes);
    kmcl_recipe_define(&target, "LOCAL_SIZE", local_size);
    fputs(target.defines, out);
    fputs(recipe->defines, out);
    bool included[MAX_SOURCES] = {false};
    expand(out, recipe->text ? recipe->text : "", included);
    expand(out, recipe->includes, included);
    const bool failed = ferror(out);
    if (fclose(out) != 0 || failed) {
        free(source);
        return nullptr;
    }
    return source;
}

static uint64_t hash_texts(const char *const *texts, size_t count)
{
    uint64_t hash = KMCL_HASH_START;
    for (size_t i = 0; i < count; i++)
        hash = kmcl_hash(hash, texts[i], strlen(texts[i]) + 1);
    return hash;
}

static cl_program from_binary(kmcl_context *context, const unsigned char *binary, size_t size)
{
    cl_program program =
        binary ? clCreateProgramWithBinary(context->handle, 1, &context->device.handle, &size,
                                           &binary, nullptr, nullptr)
               : nullptr;
    if (program && clBuildProgram(program, 1, &context->device.handle, build_options, nullptr,
                                  nullptr) != CL_SUCCESS) {
        clReleaseProgram(program);
        return nullptr;
    }
    return program;
}

/* With a NUL after it, for the caller to free; NULL if the driver gives none. A caller's context
 * may have other devices, for which nothing was built. */
static unsigned char *binary_of(const kmcl_context *context, cl_program program, size_t *size)
{
    cl_device_id devices[KMCL_MAX_DEVICES] = {};
    size_t sizes[KMCL_MAX_DEVICES] = {};
    unsigned char *binaries[KMCL_MAX_DEVICES] = {};
    size_t bytes = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, &bytes) !=
        CL_SUCCESS)
        return nullptr;
    const size_t count = bytes / sizeof(cl_device_id);
    size_t ours = 0;
    while (ours + 1 < count && devices[ours] != context->device.handle)
        ours++;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes, nullptr);
    *size = sizes[ours];
    unsigned char *binary = binaries[ours] = *size ? calloc(*size + 1, 1) : nullptr;
    if (binary && clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries,
                                   nullptr) != CL_SUCCESS) {
        free(binary);
        return nullptr;
    }
    return binary;
}

/* Completes a program that was just built from this source, and stores its binary. */
static kmcl_status finish_build(kmcl_context *context, const char *source, uint64_t key,
                                kmcl_kernel *kernel)
{
    const bool for_hopper = kmcl_has_hopper_instructions(source);
    size_t size = 0;
    unsigned char *binary =
        for_hopper || context->cache_folder ? binary_of(context, kernel->program, &size) : nullptr;
    if (for_hopper) {
        clReleaseProgram(kernel->program);
        kernel->program = binary && kmcl_enable_hopper_instructions((char *)binary)
                              ? from_binary(context, binary, size)
                              : nullptr;
    }
    if (binary && kernel->program)
        kmcl_cache_store(context->cache_folder, key, binary, size);
    free(binary);
    if (!kernel->program)
        return KMCL_FAIL(KMCL_ERROR_DEVICE,
                         "the driver of %s refuses the kernel %s; set KMEANS_CL_PORTABLE=1 to do "
                         "without vendor instructions",
                         context->device.name, kernel->name);
    return KMCL_OK;
}

static kmcl_status refuse_build(kmcl_context *context, cl_program program, const char *name)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, context->device.handle, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, context->device.handle, CL_PROGRAM_BUILD_LOG, size, log,
                              nullptr);
    kmcl_set_error("%s cannot build the kernel %s:\n%s", context->device.name, name,
                   log ? log : "");
    free(log);
    return KMCL_ERROR_DEVICE;
}

static cl_int build_from_source(cl_program program, const kmcl_device *device)
{
    static bool built_before; /* under compiler_lock */
    kmcl_signals signals;
    kmcl_save_signals(&signals);
    const cl_int code =
        clBuildProgram(program, 1, &device->handle, build_options, nullptr, nullptr);
    if (!built_before && device->info.kind == KMCL_DEVICE_CPU) {
        kmcl_restore_signals(&signals);
        built_before = true;
    }
    return code;
}

static kmcl_status compile(kmcl_context *context, const char *source, kmcl_kernel *kernel)
{
    const kmcl_device *device = &context->device;
    const char *const identity[] = {source, build_options, device->name, device->driver,
                                    device->platform_version};
    const uint64_t key = hash_texts(identity, KMCL_COUNT(identity));
    size_t size = 0;
    unsigned char *cached = kmcl_cache_load(context->cache_folder, key, &size);
    kernel->program = from_binary(context, cached, size);
    free(cached);
    if (kernel->program)
        return KMCL_OK;
    cl_int code = CL_SUCCESS;
    kernel->program = clCreateProgramWithSource(context->handle, 1, &source, nullptr, &code);
    KMCL_TRY(kmcl_check_cl(code, "creating a program"));
    code = build_from_source(kernel->program, device);
    if (code == CL_BUILD_PROGRAM_FAILURE)
        return refuse_build(context, kernel->program, kernel->name);
    KMCL_TRY(kmcl_check_cl(code, "building a program"));
    return finish_build(context, source, key, kernel);
}

static kmcl_status build(kmcl_context *context, const kmcl_recipe *recipe, kmcl_kernel *kernel)
{
    const double started = kmcl_seconds();
    char *source = assemble(context, recipe, kernel->local_size);
    pthread_mutex_lock(&compiler_lock);
    const kmcl_status status = source ? compile(context, source, kernel) : KMCL_OUT_OF_MEMORY();
    pthread_mutex_unlock(&compiler_lock);
    free(source);
    context->build_seconds = context->build_seconds + (kmcl_seconds() - started);
    return status;
}

static void release_kernel(kmcl_kernel *kernel)
{
    if (kernel->handle)
        clReleaseKernel(kernel->handle);
    if (kernel->program)
        clReleaseProgram(kernel->program);
    free(kernel);
}

static kmcl_status find_or_build(kmcl_context *context, const kmcl_recipe *recipe, const char *name,
                                 const kmcl_kernel **result)
{
    const size_t local_size = recipe->local_size ? recipe->local_size : context->local_size;
    const char *const parts[] = {recipe->defines, recipe->text ? recipe->text : "",
                                 recipe->includes};
    const uint64_t hash =
        kmcl_hash(hash_texts(parts, KMCL_COUNT(parts)), &local_size, sizeof local_size);
    cl_program program = nullptr;
    for (const kmcl_kernel *known = context->kernels; known; known = known->next) {
        if (known->recipe_hash != hash)
            continue;
        program = known->program;
        if (strcmp(known->name, name) == 0) {
            *result = known;
            return KMCL_OK;
        }
    }

    kmcl_kernel *kernel = malloc(sizeof *kernel);
    if (!kernel)
        return KMCL_OUT_OF_MEMORY();
    *kernel = (kmcl_kernel){context->kernels, name, nullptr, local_size, program, hash};
    kmcl_status status = program ? kmcl_check_cl(clRetainProgram(program), "retaining a program")
                                 : build(context, recipe, kernel);
    if (status == KMCL_OK) {
        cl_int code = CL_SUCCESS;
        kernel->handle = clCreateKernel(kernel->program, name, &code);
        status = kmcl_check_cl(code, "creating a kernel");
    }
    if (status == KMCL_OK)
        *result = context->kernels = kernel;
    else
        release_kernel(kernel);
    return status;
}

kmcl_status kmcl_kernel_get(kmcl_context *context, const kmcl_recipe *recipe, const char *name,
                            const kmcl_kernel **kernel)
{
    pthread_mutex_lock(&context->lock);
    const kmcl_status status = find_or_build(context, recipe, name, kernel);
    pthread_mutex_unlock(&context->lock);
    return status;
}

void kmcl_release_kernels(kmcl_context *context)
{
    while (context->kernels) {
        kmcl_kernel *kernel = context->kernels;
        context->kernels = kernel->next;
        release_kernel(kernel);
    }
}
