/* Standard error: failures, notes and the progress bar. For the main thread only. */
#ifndef KMCL_IO_CONSOLE_H
#define KMCL_IO_CONSOLE_H

#include <kmeans_cl/common.h>
#include <stdio.h>

[[gnu::format(printf, 2, 3)]] void console_message(const char *kind, const char *format, ...);

#define NOTE(...) console_message("note", __VA_ARGS__)

/* A macro, so that static analysis sees which status comes back. */
#define FAIL(status, ...) (console_message("error", __VA_ARGS__), (status))

/* For functions with nothing to clean up. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const kmcl_status tried = (call);                                                          \
        if (tried != KMCL_OK)                                                                      \
            return tried;                                                                          \
    } while (0)

/* Passes on a status of the library, printing its message if it is a failure. */
static inline kmcl_status checked(kmcl_status status)
{
    return status == KMCL_OK ? status : FAIL(status, "%s", kmcl_last_error());
}

/* For a rank that leaves the talking to another: it prints nothing, but keeps its first error. That
 * is printed when the second function is told so, or at an exit before it has been called. */
void console_mute(size_t rank);
void console_settle_error(bool print);

/* Writes a user's text without the control characters that a terminal would obey. */
void print_inert(FILE *stream, const char *text);

/* Draws the bar if standard error is a terminal. Another `task` restarts the estimate. */
void progress_show(const char *task, double fraction);
void progress_clear(void);

static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

#endif
