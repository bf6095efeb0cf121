#include "base/json.h"

#include "base/status.h"

#include <errno.h>
#include <stdlib.h>

kmcl_status kmcl_json_parse(const char *text, size_t bytes, json_t **value)
{
    json_error_t error;
    errno = 0;
    *value = json_loadb(text, bytes, JSON_REJECT_DUPLICATES, &error);
    if (*value)
        return KMCL_OK;
    return errno == ENOMEM ? KMCL_OUT_OF_MEMORY() : KMCL_FAIL(KMCL_ERROR_FILE, "%s", error.text);
}

char *kmcl_json_text(const json_t *value, size_t flags)
{
    const size_t bytes = json_dumpb(value, nullptr, 0, flags);
    char *text = bytes ? calloc(bytes + 1, 1) : nullptr;
    if (text && json_dumpb(value, text, bytes, flags) == bytes)
        return text;
    free(text);
    return nullptr;
}
