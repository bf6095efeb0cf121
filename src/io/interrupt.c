#include "io/interrupt.h"

#include "base/sizes.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

constexpr int SIGNAL_STATUS = 128;

static atomic_bool held;
static atomic_int pending;

static void on_signal(int number)
{
    static const char message[] = "\ninterrupted\n";
    pending = number;
    if (held)
        return;
    const ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    _exit(SIGNAL_STATUS + number);
}

void interrupts_install(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < KMCL_COUNT(numbers); i++) {
        /* What nohup ignores stays ignored. */
        struct sigaction before;
        if (sigaction(numbers[i], nullptr, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, nullptr);
    }
    /* A file size limit then fails the write, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
}

void interrupts_hold(void)
{
    /* A driver's compiler may have put in handlers of its own. */
    interrupts_install();
    /* A run that has files to write goes on when nobody reads its messages any more. */
    signal(SIGPIPE, SIG_IGN);
    held = true;
}

void interrupts_release(void)
{
    held = false;
    if (pending)
        on_signal(pending);
}

bool interrupted(void)
{
    return pending != 0;
}
