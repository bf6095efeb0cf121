#include "cli/preset.h"

const preset built_in = {};
