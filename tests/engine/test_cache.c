/* The disk cache of program binaries saves time, and nothing that happens to it does harm. */
#include "groups.h"

#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define CACHE_VARIABLE "KMEANS_CL_CACHE_DIR"

static int remove_entry(const char *path, [[maybe_unused]] const struct stat *info,
                        [[maybe_unused]] int kind, [[maybe_unused]] struct FTW *place)
{
    return remove(path);
}

static void remove_folder(void *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void restore_variable(void *value)
{
    forget_contexts();
    if (value)
        setenv(CACHE_VARIABLE, value, 1);
    else
        unsetenv(CACHE_VARIABLE);
}

static void release_listing(void *listing)
{
    globfree(listing);
}

static const char *temporary_folder(void)
{
    const char *previous = getenv(CACHE_VARIABLE);
    scoped(previous ? scoped_text("%s", previous) : nullptr, restore_variable);
    char *path = mkdtemp(scoped_text("%s/kmeans-cl-test-XXXXXX", P_tmpdir));
    assert_non_null(path);
    return scoped(path, remove_folder);
}

static void fit_with_cache(rig on, const char *folder)
{
    forget_contexts();
    setenv(CACHE_VARIABLE, folder, 1);
    fit_as_reference(on, sample_problem(SAMPLE_BLOBS, on.type, (shape){200, NARROW, 4}, 1), 3, "");
    assert_true(kmcl_context_build_seconds(context_of(on)) > 0);
    forget_contexts();
}

static const glob_t *files_in(const char *folder)
{
    glob_t *listing = scoped(scoped_array(1, sizeof(glob_t)), release_listing);
    assert_int_equal(glob(scoped_text("%s/*", folder), 0, nullptr, listing), 0);
    return listing;
}

static struct stat info_of(const char *path)
{
    struct stat info = {};
    assert_int_equal(stat(path, &info), 0);
    return info;
}

/* Changes when a file is added or replaced. */
static const char *fingerprint(const char *folder)
{
    const glob_t *files = files_in(folder);
    const char *text = "";
    for (size_t i = 0; i < files->gl_pathc; i++) {
        const struct stat info = info_of(files->gl_pathv[i]);
        text = scoped_text("%s %s %ju %ld", text, files->gl_pathv[i], (uintmax_t)info.st_ino,
                           info.st_mtim.tv_nsec);
    }
    return text;
}

static void programs_are_reused(rig on)
{
    const char *folder = scoped_text("%s/not/there yet", temporary_folder());
    fit_with_cache(on, folder);
    const char *first = fingerprint(folder);
    fit_with_cache(on, folder);
    assert_string_equal(fingerprint(folder), first);
}

static void empty_file(const char *path)
{
    assert_int_equal(truncate(path, 0), 0);
}

static void halve_file(const char *path)
{
    assert_int_equal(truncate(path, info_of(path).st_size / 2), 0);
}

static void scramble_file(const char *path)
{
    FILE *file = fopen(path, "r+b");
    assert_non_null(file);
    for (off_t at = info_of(path).st_size - 1; at > 200; at -= 97) {
        fseeko(file, at, SEEK_SET);
        fputc(0x5a, file);
    }
    assert_int_equal(fclose(file), 0);
}

static void damaged_files_are_replaced(rig on)
{
    void (*const damages[])(const char *) = {empty_file, halve_file, scramble_file};
    const char *folder = temporary_folder();
    fit_with_cache(on, folder);
    for (size_t i = 0; i < COUNT(damages); i++) {
        const glob_t *files = files_in(folder);
        for (size_t j = 0; j < files->gl_pathc; j++)
            damages[i](files->gl_pathv[j]);
        const char *damaged = fingerprint(folder);
        fit_with_cache(on, folder);
        assert_string_not_equal(fingerprint(folder), damaged);
    }
}

/* Permissions do not stop root, but a file in place of a folder stops anyone. */
static void an_unwritable_cache_is_harmless(rig on)
{
    const char *blocker = scoped_text("%s/file", temporary_folder());
    FILE *file = fopen(blocker, "w");
    assert_non_null(file);
    assert_int_equal(fclose(file), 0);
    fit_with_cache(on, scoped_text("%s/cache", blocker));
    assert_int_equal(info_of(blocker).st_size, 0);
}

const test cache_tests[] = {
    TEST(programs_are_reused, ONCE),
    TEST(damaged_files_are_replaced, ONCE),
    TEST(an_unwritable_cache_is_harmless, ONCE),
    {},
};
