#include "cli/mixture.h"

#include "io/console.h"
#include "io/numbers.h"
#include "io/random.h"

#include <math.h>
#include <string.h>

constexpr double MOST_POINTS = 1e12;
constexpr double MOST_SEED = 1e15;
constexpr double MOST_SPREAD = 1e6;

static const struct {
    const char *name;
    double least, most;
} parameters[PARAMETERS] = {
    [POINTS] = {"points", 1, MOST_POINTS},
    [FEATURES] = {"features", 1, KMCL_MAX_FEATURES},
    [CLUSTERS] = {"clusters", 1, KMCL_MAX_CLUSTERS},
    [SPREAD] = {"spread", 0, MOST_SPREAD},
    [SEED] = {"seed", 0, MOST_SEED},
};

kmcl_status mixture_read_flag(const char *name, const char *text, double values[PARAMETERS])
{
    size_t index = 0;
    while (index < PARAMETERS && strcmp(name, parameters[index].name) != 0)
        index++;
    if (index == PARAMETERS)
        return FAIL(KMCL_ERROR_OPTION, "unknown flag --%s; see --help", name);
    const char *end = text + strlen(text);
    double *value = &values[index];
    if (parse_number(text, end, '.', value) != end || *value < parameters[index].least ||
        *value > parameters[index].most || (index != SPREAD && *value != floor(*value)))
        return FAIL(KMCL_ERROR_OPTION, "--%s takes a %snumber from %.0f to %.0f, not '%s'", name,
                    index == SPREAD ? "" : "whole ", parameters[index].least,
                    parameters[index].most, text);
    return KMCL_OK;
}

mixture mixture_of(const double values[PARAMETERS])
{
    const uint64_t streams = 3 * (uint64_t)values[SEED];
    return (mixture){
        .points = (size_t)values[POINTS],
        .features = (size_t)values[FEATURES],
        .clusters = (size_t)values[CLUSTERS],
        .spread = values[SPREAD],
        .choices = scramble(streams),
        .centres = scramble(streams + 1),
        .noise = scramble(streams + 2),
    };
}

static double normal(uint64_t stream, uint64_t index)
{
    const uint64_t counter = stream + 2 * index;
    return sqrt(-2 * log(uniform(counter))) * cos(2 * M_PI * uniform(counter + 1));
}

double mixture_value(const mixture *data, size_t row, size_t feature)
{
    const size_t cluster = scramble(data->choices + row) % data->clusters;
    return data->spread * normal(data->centres, cluster * data->features + feature) +
           normal(data->noise, row * data->features + feature);
}
