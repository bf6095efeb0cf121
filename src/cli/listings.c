/* `devices` and `strategies`. */
#include "cli/commands.h"
#include "io/console.h"

#include <kmeans_cl/device.h>
#include <kmeans_cl/strategy.h>

constexpr double GIB = 0x1p30;

static const short_flag only_help[] = {{'h', "help"}, {}};

static kmcl_status refuse_flags(const arguments *parsed)
{
    if (parsed->names.count)
        return FAIL(KMCL_ERROR_OPTION, "unknown flag --%s; see --help", parsed->names.items[0]);
    return KMCL_OK;
}

static kmcl_status list_devices(const arguments *parsed)
{
    static const char *const kinds[] = {
        [KMCL_DEVICE_CPU] = "cpu", [KMCL_DEVICE_GPU] = "gpu", [KMCL_DEVICE_OTHER] = "other"};
    const kmcl_device_info *devices = nullptr, *picked = nullptr;
    size_t count = 0;
    TRY(refuse_flags(parsed));
    TRY(checked(kmcl_devices(&devices, &count)));
    const kmcl_status status = checked(kmcl_device_select("auto", &picked));
    for (const kmcl_device_info *device = devices; count--; device++) {
        printf("%-5s %-5s %s%s\n", device->id, kinds[device->kind], device->name,
               device == picked ? "  <- auto" : "");
        printf("%12s%s, driver %s, %u compute units, %.1f GiB\n", "", device->platform,
               device->driver, device->compute_units, (double)device->memory_bytes / GIB);
        if (device->unusable)
            printf("%12scannot be used: %s\n", "", device->unusable);
    }
    fflush(stdout);
    if (status == KMCL_OK && kmcl_device_advice())
        NOTE("%s", kmcl_device_advice());
    return status;
}

static kmcl_status list_strategies(const arguments *parsed)
{
    TRY(refuse_flags(parsed));
    const kmcl_strategy_info *strategy = nullptr;
    for (size_t i = 0; (strategy = kmcl_strategy_at(i)); i++)
        printf("%-15s %s\n", strategy->name, strategy->description);
    return KMCL_OK;
}

const command devices_command = {
    .name = "devices",
    .purpose = "List the OpenCL devices",
    .help = "Usage: kmeans-cl devices\n\n"
            "Lists every OpenCL device, marks the one that `auto` picks, and says why one is\n"
            "missing. The first column is a value for --device.\n",
    .letters = only_help,
    .run = list_devices,
};

const command strategies_command = {
    .name = "strategies",
    .purpose = "List the update strategies",
    .help = "Usage: kmeans-cl strategies\n\n"
            "Lists the values of --strategy. A strategy changes the time and nothing else.\n",
    .letters = only_help,
    .run = list_strategies,
};
