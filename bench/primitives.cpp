// Times each primitive beside Boost.Compute on one queue: primitives [DEVICE [COUNT...]]
// Both sides bring a scalar result to the host, and wait for an array result on the device.
#include "opencl_rig.hpp"

#include <numeric>
#include <random>

namespace
{

// A serial fold takes seconds on a GPU past this.
constexpr size_t MOST_IN_ORDER_ON_GPU = 10'000'000;
constexpr size_t FEW = 1'000'000;

class comparison
{
  public:
    comparison(rig &on, size_t count, double bandwidth)
        : on(on), queue(on.queue), count(count), bandwidth(bandwidth), floats(count, on.opencl),
          integers(count, on.opencl), moved(count, on.opencl), real(1, on.opencl),
          integer(1, on.opencl), position(1, on.opencl)
    {
        std::minstd_rand random(1);
        std::vector<float> values(count);
        for (float &value : values)
            value = float(random()) * 0x1p-31F;
        // A permutation, so no neighbours are equal.
        std::vector<cl_int> order(count);
        std::iota(order.begin(), order.end(), 0);
        std::shuffle(order.begin(), order.end(), random);
        compute::copy(values.begin(), values.end(), floats.begin(), queue);
        compute::copy(order.begin(), order.end(), integers.begin(), queue);
    }

    // What no primitive can go below: a kernel that stores one value, and the same read.
    void floor()
    {
        compute::kernel store = compute::kernel::create_with_source(
            "kernel void store(global int *one) { *one = 0; }", "store", on.opencl);
        store.set_arg(0, integer.get_buffer());
        compare(
            "a bare launch, beside the int32 sum", 0,
            [&] {
                queue.enqueue_task(store);
                return on.first_of(integer);
            },
            [&] {
                cl_int sum = 0;
                compute::reduce(integers.begin(), integers.end(), &sum, queue);
                return 0;
            });
    }

    void folds()
    {
        const kmcl_span reals = span_of(floats, KMCL_FLOAT32), one = span_of(real, KMCL_FLOAT32);
        compare(
            "reduce, int32 sum", 4,
            [&] {
                check(kmcl_enqueue_reduce(on.context, span_of(integers, KMCL_INT32), KMCL_SUM,
                                          span_of(integer, KMCL_INT32), nullptr));
                return on.first_of(integer);
            },
            [&] {
                cl_int sum = 0;
                compute::reduce(integers.begin(), integers.end(), &sum, queue);
                return sum;
            });
        compare(
            "reduce, float32 max", 4,
            [&] {
                check(kmcl_enqueue_reduce(on.context, reals, KMCL_MAX, one, nullptr));
                return on.first_of(real);
            },
            [&] {
                float largest = 0;
                compute::reduce(floats.begin(), floats.end(), &largest, compute::max<float>(),
                                queue);
                return largest;
            });
        if (on.device.type() & CL_DEVICE_TYPE_GPU && count > MOST_IN_ORDER_ON_GPU)
            return;
        const float initial = 1;
        compare(
            "accumulate, float32 sum", 4,
            [&] {
                check(kmcl_enqueue_accumulate(on.context, reals, &initial, KMCL_SUM, one, nullptr));
                return on.first_of(real);
            },
            [&] { return compute::accumulate(floats.begin(), floats.end(), initial, queue); });
    }

    void searches()
    {
        const kmcl_span values = span_of(integers, KMCL_INT32);
        const kmcl_span found = span_of(position, KMCL_UINT64);
        compare(
            "find minimum, int32", 4,
            [&] {
                check(kmcl_enqueue_find_extremum(on.context, values, KMCL_LESS, found, nullptr));
                return on.first_of(position);
            },
            [&] {
                return compute::min_element(integers.begin(), integers.end(), queue).get_index();
            });
        compare(
            "adjacent find, int32", 4,
            [&] {
                check(kmcl_enqueue_adjacent_find(on.context, values, KMCL_EQUAL, found, nullptr));
                return on.first_of(position);
            },
            [&] {
                return compute::adjacent_find(integers.begin(), integers.end(), queue).get_index();
            });
    }

    void movements()
    {
        const kmcl_span values = span_of(floats, KMCL_FLOAT32), map = span_of(integers, KMCL_INT32);
        const kmcl_span target = span_of(moved, KMCL_FLOAT32), bad = span_of(position, KMCL_UINT64);
        compare(
            "scatter, random", 12,
            [&] {
                check(kmcl_enqueue_scatter(on.context, values, map, target, &bad, nullptr));
                return on.first_of(moved);
            },
            [&] {
                compute::scatter(floats.begin(), floats.end(), integers.begin(), moved.begin(),
                                 queue);
                return on.first_of(moved);
            });
        compare(
            "gather, random", 12,
            [&] {
                check(kmcl_enqueue_gather(on.context, values, map, target, &bad, nullptr));
                return on.first_of(moved);
            },
            [&] {
                compute::gather(integers.begin(), integers.end(), floats.begin(), moved.begin(),
                                queue);
                return on.first_of(moved);
            });
    }

  private:
    template <class Ours, class Theirs>
    void compare(const char *name, size_t bytes_each, Ours ours, Theirs theirs)
    {
        const auto found = ours();
        const bool same = found == theirs();
        // In turns, since the time to wake a driver's threads drifts.
        std::vector<double> our_times, their_times;
        for (size_t turn = 0; turn < (count < FEW ? 25 : 1); turn++) {
            our_times.push_back(median_seconds(ours, count < FEW ? 0.004 : 0.1));
            their_times.push_back(median_seconds(theirs, count < FEW ? 0.004 : 0.1));
        }
        const double our_time = median_of(our_times), their_time = median_of(their_times);
        std::printf("| %s | %zu | %.1f | %.1f | %.1fx | %.0f%% |%s\n", name, count, our_time * 1e6,
                    their_time * 1e6, their_time / our_time,
                    100.0 * bytes_each * count / our_time / bandwidth,
                    same ? "" : " the results differ");
        std::fflush(stdout);
    }

    rig &on;
    compute::command_queue &queue;
    size_t count;
    double bandwidth;
    compute::vector<float> floats;
    compute::vector<cl_int> integers;
    compute::vector<float> moved, real;
    compute::vector<cl_int> integer;
    compute::vector<cl_ulong> position;
};

} // namespace

int main(int argc, char **argv)
{
    return run_benchmark([&] {
        rig on(argc > 1 ? argv[1] : "auto");
        std::vector<size_t> counts = {1'000, 100'000, 10'000'000, 100'000'000};
        if (argc > 2)
            counts.clear();
        for (int i = 2; i < argc; i++)
            counts.push_back(size_t(std::stod(argv[i])));
        const double bandwidth = on.bandwidth();
        std::printf("%s, %.0f GB/s\n\n", on.device.name().c_str(), bandwidth * 1e-9);
        std::puts(
            "| Primitive | Items | Ours, us | Boost.Compute, us | Ratio | Of the bandwidth |\n"
            "|---|---|---|---|---|---|");
        for (const size_t count : counts) {
            comparison each(on, count, bandwidth);
            if (count < FEW)
                each.floor();
            each.folds();
            each.searches();
            each.movements();
        }
    });
}
