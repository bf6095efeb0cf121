/* A config that is built into the program, which then only fits. */
#ifndef KMCL_CLI_PRESET_H
#define KMCL_CLI_PRESET_H

typedef struct preset {
    const char *program;
    const char *yaml;
    /* Keys and their values in turn, up to a NULL: the paths, which the YAML's place decided. */
    const char *const *paths;
} preset;

/* All NULL in kmeans-cl itself. */
extern const preset built_in;

#endif
