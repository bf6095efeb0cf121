/* Building kernels from the embedded sources. */
#ifndef KMCL_RUNTIME_PROGRAM_H
#define KMCL_RUNTIME_PROGRAM_H

#include "runtime/context.h"

constexpr int KMCL_RECIPE_TEXT = 768;

/* What a program is made of: files under kernels/ and macro definitions, as lines of source. */
typedef struct kmcl_recipe {
    char defines[KMCL_RECIPE_TEXT];
    const char *text; /* source between the two, or NULL */
    char includes[KMCL_RECIPE_TEXT];
    size_t local_size; /* 0: the context's default */
} kmcl_recipe;

void kmcl_recipe_define(kmcl_recipe *recipe, const char *name, size_t value);
void kmcl_recipe_add(kmcl_recipe *recipe, const char *file);

/* A recipe for values of this precision. */
kmcl_recipe kmcl_recipe_for(kmcl_type precision);

typedef struct kmcl_kernel {
    struct kmcl_kernel *next;
    const char *name;
    cl_kernel handle;
    size_t local_size;
    cl_program program;
    uint64_t recipe_hash;
} kmcl_kernel;

/* Builds it, or finds it in the context or on disk. `name` is a literal. The context owns it. */
kmcl_status kmcl_kernel_get(kmcl_context *context, const kmcl_recipe *recipe, const char *name,
                            const kmcl_kernel **kernel);

void kmcl_release_kernels(kmcl_context *context);

/* Generated from kernels/ at build time, and ended by a NULL path. */
typedef struct kmcl_source {
    const char *path;
    const char *text;
} kmcl_source;

extern const kmcl_source kmcl_sources[];

#endif
