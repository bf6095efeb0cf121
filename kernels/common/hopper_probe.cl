/* Never run: building it shows that the driver takes Hopper's instructions (see
 * src/runtime/hopper.h). */
#include "common/base.cl"

KERNEL probe_hopper(global uint *unused)
{
    __asm__ volatile("//sm_90a wgmma.fence.sync.aligned;");
}
