/* The LLVM inside PoCL takes over the application's signal handlers, and the calling thread's
 * signal stack, once: while PoCL starts or else during its first build. These undo that. */
#ifndef KMCL_RUNTIME_SIGNALS_H
#define KMCL_RUNTIME_SIGNALS_H

#include <signal.h>

typedef struct kmcl_signals {
    struct sigaction handlers[SIGSYS + 1];
    stack_t stack;
} kmcl_signals;

void kmcl_save_signals(kmcl_signals *saved);
void kmcl_restore_signals(const kmcl_signals *saved);

#endif
