/* Choosing a device, and getting one answer from all of them. */
#include "groups.h"

#include <stdio.h>

static bool has_device(kmcl_device_kind kind)
{
    const kmcl_device_info *devices = nullptr;
    size_t count = 0;
    assert_ok(kmcl_devices(&devices, &count));
    for (size_t i = 0; i < count; i++)
        if (devices[i].kind == kind && !devices[i].unusable)
            return true;
    return false;
}

static void selected_by_id_or_name(rig on)
{
    const kmcl_device_info *used = kmcl_context_device(context_of(on));
    const kmcl_device_info *found = nullptr;
    assert_null(used->unusable);
    assert_true(used->compute_units > 0 && used->memory_bytes > 0);
    assert_ok(kmcl_device_select(used->id, &found));
    assert_string_equal(found->id, used->id);
    assert_ok(kmcl_device_select(used->name + 1, &found));
    assert_string_equal(found->name, used->name);
}

static void a_kind_never_falls_back([[maybe_unused]] rig on)
{
    const char *const selectors[] = {[KMCL_DEVICE_CPU] = "cpu", [KMCL_DEVICE_GPU] = "gpu"};
    for (kmcl_device_kind kind = KMCL_DEVICE_CPU; kind <= KMCL_DEVICE_GPU; kind++) {
        const kmcl_device_info *found = nullptr;
        if (has_device(kind)) {
            assert_ok(kmcl_device_select(selectors[kind], &found));
            assert_int_equal(found->kind, kind);
        } else {
            assert_refused(kmcl_device_select(selectors[kind], &found), KMCL_ERROR_DEVICE,
                           selectors[kind]);
        }
    }
}

static void unknown_devices_are_named([[maybe_unused]] rig on)
{
    const char *const selectors[] = {"99:0", "0:99", "abacus"};
    for (size_t i = 0; i < COUNT(selectors); i++) {
        kmcl_context *context = nullptr;
        assert_refused(
            kmcl_context_create(options_of(scoped_text("device=%s", selectors[i])), &context),
            KMCL_ERROR_DEVICE, selectors[i]);
        assert_null(context);
    }
}

/* With only one kind of device, the two families of kernels stand in for the two kinds. */
static void gpu_and_cpu_agree(rig on)
{
    rig gpu = {.type = on.type, .kernels = KERNELS_PORTABLE_GPU};
    rig cpu = {.type = on.type};
    const bool both = has_device(KMCL_DEVICE_GPU) && has_device(KMCL_DEVICE_CPU);
    if (both) {
        gpu = (rig){.type = on.type, .device = "gpu"};
        cpu.device = "cpu";
    } else if (runs_gpu_kernels(cpu)) {
        cpu.kernels = KERNELS_PORTABLE_CPU;
    }
    printf("GPU kernels on %s, CPU kernels on %s\n", kmcl_context_device(context_of(gpu))->name,
           kmcl_context_device(context_of(cpu))->name);

    const size_t rows = both ? 20011 : 2003;
    for (sample_kind kind = 0; kind <= SAMPLE_FEW_DISTINCT; kind++) {
        const shape size = {rows, kind % 2 ? WIDE : NARROW, 0};
        problem task = {.data = sample_problem(kind, on.type, size, kind).data};
        if (kind % 4 == 2)
            task.weights = sample_weights(kind % WEIGHT_KINDS, on.type, rows, kind);
        const char *settings = scoped_text("clusters=%d seed=%d max_iter=40", 3 + 5 * kind, kind);
        assert_no_fault(outcome_difference(fit(cpu, task, settings), fit(gpu, task, settings)),
                        sample_name(kind));
    }
}

const test device_tests[] = {
    TEST(selected_by_id_or_name, ONCE),
    TEST(a_kind_never_falls_back, ONCE),
    TEST(unknown_devices_are_named, ONCE),
    TEST(gpu_and_cpu_agree, EACH_PRECISION),
    {},
};
