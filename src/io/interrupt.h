/* Ctrl-C and other requests to stop end the process at once, with status 128 plus the signal,
 * except while there are temporary files to remove. */
#ifndef KMCL_IO_INTERRUPT_H
#define KMCL_IO_INTERRUPT_H

void interrupts_install(void);

/* Between these two, a request only makes interrupted() true. The second acts on it. */
void interrupts_hold(void);
void interrupts_release(void);
bool interrupted(void);

#endif
