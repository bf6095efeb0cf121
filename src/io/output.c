#include "io/output.h"

#include "io/console.h"
#include "io/interrupt.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int MOST_TRIES = 16;

/* Makes the folder and those above it, and lists the ones that are new. */
static bool make_folders(const char *folder, strings *made)
{
    const size_t length = strlen(folder);
    for (size_t end = 1; end <= length; end++) {
        if (end < length && folder[end] != '/')
            continue;
        char *part = allocated(strndup(folder, end));
        struct stat existing;
        if (stat(part, &existing) == 0) {
            free(part);
            continue;
        }
        strings_add(made, part);
        if (mkdir(part, 0777) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

static bool make_hidden_folder(const char *folder, strings *made)
{
    strings_add(made, formatted("%s/.kmeans-cl-XXXXXX", folder));
    return mkdtemp(made->items[made->count - 1]) != nullptr;
}

/* The hidden folder is the last of `made`. Meanwhile, another run that has checked its own output
 * may remove a new folder that the two share. */
static kmcl_status begin_staging(const char *folder, strings *made)
{
    interrupts_hold();
    for (int tries = 1; !make_folders(folder, made) || !make_hidden_folder(folder, made); tries++)
        /* NOLINTNEXTLINE(clang-analyzer-unix.Errno): it lets mkdtemp succeed with a null. */
        if (errno != ENOENT || tries == MOST_TRIES)
            return FAIL(KMCL_ERROR_FILE, "cannot write in %s: %s", folder, strerror(errno));
    return KMCL_OK;
}

/* Removes those of the new folders that are empty. */
static void end_staging(strings *made)
{
    for (size_t i = made->count; i--;)
        rmdir(made->items[i]);
    strings_free(made);
    interrupts_release();
}

static bool is_same_file(const struct stat *file, const char *input)
{
    struct stat other;
    return input &&
           (strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &other) : stat(input, &other)) == 0 &&
           other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static kmcl_status check_target(const char *path, const char *const *inputs, size_t input_count)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return KMCL_OK;
    if (!S_ISREG(file.st_mode))
        return FAIL(KMCL_ERROR_FILE, "cannot replace %s: it is not a plain file", path);
    for (size_t i = 0; i < input_count; i++)
        if (is_same_file(&file, inputs[i]))
            return FAIL(KMCL_ERROR_OPTION,
                        "%s is an input of this run and would be replaced by its output; choose "
                        "another folder with -o",
                        path);
    return KMCL_OK;
}

kmcl_status output_check(const output_set *outputs, const char *const *inputs, size_t input_count)
{
    if (!outputs->folder)
        return KMCL_OK;
    strings made = {};
    kmcl_status status = begin_staging(outputs->folder, &made);
    for (size_t i = 0; i < outputs->count && status == KMCL_OK; i++) {
        char *path = formatted("%s/%s", outputs->folder, outputs->files[i].name);
        status = check_target(path, inputs, input_count);
        free(path);
    }
    end_staging(&made);
    return status;
}

static kmcl_status stage(const output_file *file, const char *path, const char *target,
                         const void *content)
{
    if (file->save)
        return file->save(path, content);
    FILE *stream = fopen(path, "wbe");
    if (stream)
        file->write(stream, content);
    const bool written = stream && fflush(stream) == 0 && !ferror(stream) &&
                         (interrupted() || fdatasync(fileno(stream)) == 0);
    const int cause = errno;
    if (stream && fclose(stream) == 0 && written)
        return KMCL_OK;
    return FAIL(KMCL_ERROR_FILE, "cannot write %s: %s", target, strerror(written ? errno : cause));
}

kmcl_status output_write(const output_set *outputs, const void *content)
{
    if (!outputs->folder)
        return KMCL_OK;
    strings made = {}, staged = {}, targets = {};
    kmcl_status status = begin_staging(outputs->folder, &made);
    for (size_t i = 0; i < outputs->count && status == KMCL_OK; i++) {
        const output_file *file = &outputs->files[i];
        strings_add(&staged, formatted("%s/%s", made.items[made.count - 1], file->name));
        strings_add(&targets, formatted("%s/%s", outputs->folder, file->name));
        status = stage(file, staged.items[i], targets.items[i], content);
        if (interrupted())
            status = KMCL_CANCELLED;
    }
    for (size_t i = 0; i < staged.count; i++) {
        if (status == KMCL_OK && rename(staged.items[i], targets.items[i]) != 0)
            status =
                FAIL(KMCL_ERROR_FILE, "cannot write %s: %s", targets.items[i], strerror(errno));
        if (status != KMCL_OK)
            unlink(staged.items[i]);
    }
    strings_free(&staged);
    strings_free(&targets);
    end_staging(&made);
    return status;
}
