// What the C++ benchmarks share: a device that both libraries use, and a timer.
#ifndef BENCH_OPENCL_RIG_HPP
#define BENCH_OPENCL_RIG_HPP

#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute.hpp>
#include <kmeans_cl/kmeans_cl.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <vector>

namespace compute = boost::compute;

inline void check(kmcl_status status)
{
    if (status != KMCL_OK)
        throw std::runtime_error(kmcl_last_error());
}

inline void require(bool holds, const char *what)
{
    if (!holds)
        throw std::runtime_error(std::string("wrong result: ") + what);
}

inline double median_of(std::vector<double> times)
{
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

// The median of up to 51 runs after a warm-up, and of fewer where they are slow.
template <class Run> double median_seconds(Run run, double budget = 0.15)
{
    run();
    std::vector<double> times;
    for (double spent = 0; times.size() < 51 && (spent < budget || times.empty());) {
        const auto start = std::chrono::steady_clock::now();
        run();
        times.push_back(
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
        spent += times.back();
    }
    return median_of(times);
}

struct rig {
    compute::device device;
    compute::context opencl;
    compute::command_queue queue;
    kmcl_context *context = nullptr;

    // `selector` is a value of the option `device`.
    explicit rig(const char *selector)
    {
        const kmcl_device_info *chosen = nullptr;
        check(kmcl_device_select(selector, &chosen));
        const std::string id = chosen->id;
        device = compute::system::platforms()
                     .at(std::stoul(id))
                     .devices()
                     .at(std::stoul(id.substr(id.find(':') + 1)));
        opencl = compute::context(device);
        queue = compute::command_queue(opencl, device);
        check(kmcl_context_from_queue(queue.get(), &context));
    }
    rig(const rig &) = delete;
    rig &operator=(const rig &) = delete;
    ~rig()
    {
        kmcl_context_free(context);
    }

    template <class T> T first_of(const compute::vector<T> &values)
    {
        T value{};
        queue.enqueue_read_buffer(values.get_buffer(), 0, sizeof value, &value);
        return value;
    }

    // In bytes a second: the better of a copy, which reads and writes, and a plain sum.
    double bandwidth()
    {
        const size_t count = size_t{1} << (device.type() & CL_DEVICE_TYPE_GPU ? 29 : 26);
        compute::vector<cl_uint> from(count, 0x9e3779b9, queue), to(count, opencl), sum(1, opencl);
        const double copy = median_seconds([&] {
            queue.enqueue_copy_buffer(from.get_buffer(), to.get_buffer(), 0, 0, 4 * count);
            queue.finish();
        });
        const double read = median_seconds([&] {
            check(kmcl_enqueue_reduce(context, {from.get_buffer().get(), 0, count, KMCL_UINT32},
                                      KMCL_SUM, {sum.get_buffer().get(), 0, 1, KMCL_UINT32},
                                      nullptr));
            queue.finish();
        });
        return 4.0 * count / std::min(copy / 2, read);
    }
};

template <class T> kmcl_span span_of(const compute::vector<T> &values, kmcl_type type)
{
    return {values.get_buffer().get(), 0, values.size(), type};
}

template <class Run> int run_benchmark(Run run)
{
    try {
        run();
        return 0;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "error: %s\n", error.what());
        return 1;
    }
}

#endif
