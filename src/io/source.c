#include "io/source.h"

#include "base/host_memory.h"
#include "base/sizes.h"
#include "io/console.h"
#include "io/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b"
constexpr size_t READ_STEP = KMCL_MIB;
/* gzip reaches about 1,000, and only on data that is nearly all one pattern. */
constexpr int MOST_EXPANSION = 500;
constexpr size_t ANY_EXPANSION_UP_TO = 512 * KMCL_MIB;

/* `room` is the most bytes that memory can take. */
static kmcl_status check_growth(const source *input, size_t size, size_t file_size, size_t room)
{
    if (file_size && size > ANY_EXPANSION_UP_TO && size / MOST_EXPANSION > file_size)
        return FAIL(KMCL_ERROR_INPUT,
                    "%s unpacks to more than %zu MiB and %d times its size, which is the limit; if "
                    "it is sound, unpack it with gunzip first",
                    input->name, ANY_EXPANSION_UP_TO / KMCL_MIB, MOST_EXPANSION);
    if (size > room)
        return FAIL(KMCL_ERROR_MEMORY,
                    "%s holds more than the %zu MiB that memory has room for; save it as a plain "
                    "file, without gzip, which is read in place",
                    input->name, room / KMCL_MIB);
    return KMCL_OK;
}

/* zlib passes on what is not gzip as it is. `file_size` is 0 for a pipe. */
static kmcl_status read_stream(int descriptor, size_t file_size, source *input)
{
    gzFile stream = allocated(gzdopen(dup(descriptor), "rb"));
    gzbuffer(stream, READ_STEP / 4);
    char *bytes = nullptr;
    size_t size = 0, capacity = 0;
    const size_t room = kmcl_available_memory() / 4 * 3;
    kmcl_status status = KMCL_OK;
    for (int got = 1; got > 0 && status == KMCL_OK;) {
        if (size + READ_STEP > capacity) {
            capacity = kmcl_min(2 * size, room) + READ_STEP;
            bytes = allocated(realloc(bytes, capacity));
        }
        got = gzread(stream, bytes + size, READ_STEP);
        size += got > 0 ? (size_t)got : 0;
        if (file_size)
            progress_show("unpacking", (double)gzoffset(stream) / (double)file_size);
        status = check_growth(input, size, file_size, room);
    }
    source_replace(input, bytes, size);

    int error = Z_OK;
    gzerror(stream, &error);
    if (error != Z_OK && status == KMCL_OK)
        status = FAIL(KMCL_ERROR_FILE, "cannot read %s: %s", input->name,
                      error == Z_ERRNO       ? strerror(errno)
                      : error == Z_BUF_ERROR ? "the gzip data is cut short"
                                             : "the gzip data is damaged");
    gzclose(stream);
    return status;
}

static kmcl_status load(int descriptor, source *input)
{
    struct stat file;
    const bool regular = fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) &&
                         lseek(descriptor, 0, SEEK_CUR) == 0;
    const size_t size = regular ? (size_t)file.st_size : 0;
    void *mapping = size ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    if (mapping != MAP_FAILED) {
        *input = (source){input->name, mapping, size, .mapped = true};
        if (!source_starts_with(input, GZIP_MAGIC))
            return KMCL_OK;
        source_close(input);
    }
    return read_stream(descriptor, size, input);
}

kmcl_status source_open(const char *path, source *input)
{
    const bool standard_input = strcmp(path, "-") == 0;
    *input = (source){.name = standard_input ? "standard input" : path};
    const int descriptor = standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL(KMCL_ERROR_FILE, "cannot read %s: %s", input->name, strerror(errno));
    const kmcl_status status = load(descriptor, input);
    close(descriptor);
    return status;
}

void source_close(source *input)
{
    source_replace(input, nullptr, 0);
}

void source_replace(source *input, char *bytes, size_t size)
{
    if (input->mapped)
        munmap((void *)input->bytes, input->size);
    else
        free((void *)input->bytes);
    input->bytes = bytes;
    input->size = size;
    input->mapped = false;
}

void source_release(const source *input, const char *begin, const char *end)
{
    const size_t into_page = (uintptr_t)begin % (size_t)sysconf(_SC_PAGESIZE);
    if (input->mapped)
        madvise((void *)(begin - into_page), (size_t)(end - begin) + into_page, MADV_DONTNEED);
}

static bool ends_with(const char *text, size_t length, const char *ending)
{
    const size_t size = strlen(ending);
    return length >= size && strncasecmp(text + length - size, ending, size) == 0;
}

bool source_has_extension(const source *input, const char *extension)
{
    size_t length = strlen(input->name);
    if (ends_with(input->name, length, ".gz"))
        length -= strlen(".gz");
    return ends_with(input->name, length, extension);
}

bool source_starts_with(const source *input, const char *magic)
{
    return input->size >= strlen(magic) && memcmp(input->bytes, magic, strlen(magic)) == 0;
}
