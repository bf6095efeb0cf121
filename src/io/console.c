#include "io/console.h"

#include "base/clock.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int BAR_WIDTH = 24;
constexpr double REDRAW_SECONDS = 0.1;
constexpr int MESSAGE_BYTES = 4096;

static struct {
    const char *task; /* NULL: no bar is on the screen */
    double started, started_at_fraction, drawn;
} bar;

static struct {
    size_t rank; /* 0: not muted */
    char error[MESSAGE_BYTES];
} muted;

void print_inert(FILE *stream, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        const bool two_byte_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        at += two_byte_control;
        fputc(two_byte_control || *at < ' ' || *at == 0x7f ? ' ' : *at, stream);
    }
}

static void print_lines(char *message)
{
    for (char *rest = message; rest;) {
        print_inert(stderr, strsep(&rest, "\n"));
        fputc('\n', stderr);
    }
}

void console_settle_error(bool print)
{
    if (print && *muted.error) {
        fprintf(stderr, "error: rank %zu: ", muted.rank);
        print_lines(muted.error);
    }
    *muted.error = '\0';
}

static void print_unsettled_error(void)
{
    console_settle_error(true);
}

void console_mute(size_t rank)
{
    muted.rank = rank;
    atexit(print_unsettled_error);
    if (!freopen("/dev/null", "w", stdout))
        exit(EXIT_FAILURE);
}

void console_message(const char *kind, const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    if (!muted.rank) {
        progress_clear();
        fprintf(stderr, "%s: ", kind);
        print_lines(message);
    } else if (strcmp(kind, "error") == 0 && !*muted.error) {
        memcpy(muted.error, message, strlen(message) + 1);
    }
}

void progress_show(const char *task, double fraction)
{
    static int terminal = -1;
    if (terminal < 0)
        terminal = isatty(STDERR_FILENO);
    if (!terminal || muted.rank)
        return;

    const double now = kmcl_seconds();
    if (!bar.task || strcmp(task, bar.task) != 0) {
        bar.task = task;
        bar.started = now;
        bar.started_at_fraction = fraction;
    } else if (now - bar.drawn < REDRAW_SECONDS) {
        return;
    }
    bar.drawn = now;

    fprintf(stderr, "\r%-9s [", task);
    for (int cell = 0; cell < BAR_WIDTH; cell++)
        fputc(cell < fraction * BAR_WIDTH ? '#' : '.', stderr);
    fprintf(stderr, "] %3.0f%%", 100 * fraction);
    if (fraction > bar.started_at_fraction) {
        const double pace = (now - bar.started) / (fraction - bar.started_at_fraction);
        const long left = lround(ceil(pace * (1 - fraction)));
        fprintf(stderr, "  %ld:%02ld left", left / 60, left % 60);
    }
    fputs("\033[K", stderr);
    fflush(stderr);
}

void progress_clear(void)
{
    if (bar.task) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
    bar.task = nullptr;
}
