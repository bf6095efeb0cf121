/* NVIDIA's OpenCL compiler targets sm_90, and so refuses the instructions of sm_90a. But its
 * binaries are PTX text, and the driver loads one that targets sm_90a. So kernels write those
 * instructions behind a comment marker, and the marker is removed from the compiled PTX. */
#ifndef KMCL_RUNTIME_HOPPER_H
#define KMCL_RUNTIME_HOPPER_H

bool kmcl_has_hopper_instructions(const char *source);

/* Rewrites the PTX in place, to the same length. False if it is not what was expected. */
bool kmcl_enable_hopper_instructions(char *ptx);

#endif
