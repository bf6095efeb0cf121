#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

constexpr int MESSAGE_BYTES = 4096;

static thread_local char message[MESSAGE_BYTES];

void kmcl_set_error(const char *format, ...)
{
    char text[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
}

const char *kmcl_last_error(void)
{
    return message;
}

const char *kmcl_version(void)
{
    return KMCL_VERSION;
}
