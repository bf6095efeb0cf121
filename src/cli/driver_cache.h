#ifndef KMCL_CLI_DRIVER_CACHE_H
#define KMCL_CLI_DRIVER_CACHE_H

/* PoCL shows no device if it cannot write its cache, as for a container's user who has no home.
 * This then names a private folder for it. It also halves PoCL's builds. It sets variables, so call
 * it before any thread runs. */
void driver_cache_arrange(void);

#endif
