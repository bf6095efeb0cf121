/* A step of the build: make_preset CONFIG PROGRAM checks a config, and prints the C source of its
 * preset. CONFIG is an absolute path. */
#include <kmeans_cl/options.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_string(const char *text)
{
    putchar('"');
    for (; *text; text++)
        printf("\\%03o", (unsigned char)*text);
    fputs("\",\n", stdout);
}

static void print_path(const char *key, const char *path)
{
    print_string(key);
    print_string(path);
}

/* `placed` has the paths from the config's folder, and `typed` as they were written. */
static bool print_paths(const kmcl_options *placed, const kmcl_options *typed)
{
    const char *init = kmcl_options_get(placed, "init");
    if (init[0] == '/' && access(init, R_OK) != 0) {
        fprintf(stderr, "error: `init`: cannot read %s: %s\n", init, strerror(errno));
        return false;
    }
    print_path("init", init);
    if (kmcl_options_get(placed, "input.path"))
        print_path("input.path", kmcl_options_get(placed, "input.path"));
    const char *weights = kmcl_options_get_path(placed, "input.weights");
    if (weights && access(weights, F_OK) == 0)
        print_path("input.weights", weights);

    /* Results go under the working folder: a leading ../ only climbed out of the config's. */
    const char *folder = kmcl_options_get(typed, "output.dir");
    const char *inside = folder;
    while (inside && strncmp(inside, "..", 2) == 0 && (inside[2] == '/' || inside[2] == '\0'))
        inside += 2 + strspn(inside + 2, "/");
    if (inside != folder)
        print_path("output.dir", *inside ? inside : ".");
    return true;
}

/* For the caller to free; NULL unless the file is text. The library has read it already. */
static char *read_text(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return nullptr;
    char *text = nullptr;
    if (getdelim(&text, &(size_t){}, '\0', file) < 0) {
        free(text);
        text = ferror(file) ? nullptr : strdup("");
    } else if (!feof(file)) {
        free(text);
        text = nullptr;
    }
    fclose(file);
    return text;
}

static bool print_preset(const char *path, const char *program, kmcl_options *placed,
                         kmcl_options *typed)
{
    char *yaml = read_text(path);
    bool done = yaml && kmcl_options_load_string(typed, yaml) == KMCL_OK;
    if (done) {
        puts("#include \"cli/preset.h\"\nconst preset built_in = {");
        print_string(program);
        print_string(yaml);
        puts("(const char *const[]){");
        done = print_paths(placed, typed);
        puts("0}};");
    } else {
        fprintf(stderr, "error: %s: a config that is built in must be UTF-8 text\n", path);
    }
    free(yaml);
    return done && fflush(stdout) == 0;
}

int main(int count, char **words)
{
    if (count != 3) {
        fputs("Usage: make_preset CONFIG PROGRAM\n", stderr);
        return EXIT_FAILURE;
    }
    kmcl_options *placed = nullptr, *typed = nullptr;
    bool done = !kmcl_options_create(&placed) && !kmcl_options_create(&typed) &&
                !kmcl_options_load_file(placed, words[1]);
    if (done)
        done = print_preset(words[1], words[2], placed, typed);
    else
        fprintf(stderr, "error: %s\n", kmcl_last_error());
    kmcl_options_free(placed);
    kmcl_options_free(typed);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
