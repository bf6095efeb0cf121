#include "runtime/signals.h"

#include <stddef.h>

void kmcl_save_signals(kmcl_signals *saved)
{
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, nullptr, &saved->handlers[number]);
    sigaltstack(nullptr, &saved->stack);
}

void kmcl_restore_signals(const kmcl_signals *saved)
{
    /* SIGFPE is PoCL's own, and makes integer division in kernels safe. */
    for (int number = 1; number <= SIGSYS; number++)
        if (number != SIGFPE)
            sigaction(number, &saved->handlers[number], nullptr);
    sigaltstack(&saved->stack, nullptr);
}
