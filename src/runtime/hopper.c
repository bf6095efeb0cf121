#include "runtime/hopper.h"

#include <string.h>

static const char marker[] = "//sm_90a ";

bool kmcl_has_hopper_instructions(const char *source)
{
    return strstr(source, marker) != nullptr;
}

bool kmcl_enable_hopper_instructions(char *ptx)
{
    static const char generic[] = ".target sm_90, ";
    static const char specific[] = ".target sm_90a,";
    char *target = strstr(ptx, generic);
    if (!target || !strstr(ptx, marker))
        return false;
    memcpy(target, specific, sizeof specific - 1);
    for (char *found = strstr(ptx, marker); found; found = strstr(found, marker))
        memset(found, ' ', sizeof marker - 1);
    return true;
}
