// Times the mass update by each strategy over k, as CSV:
//     mass_update [DEVICE [LABEL_BITS [K,K,... [YAML...]]]]
// Each YAML is a set of options to time in place of the strategies.
#include "opencl_rig.hpp"

#include <cmath>
#include <memory>
#include <random>
#include <sstream>

namespace
{

// The labels repeat after this many, which is far more than any cache of counters remembers.
constexpr size_t PERIOD = size_t{1} << 21;

struct labelling {
    compute::buffer buffer;
    kmcl_span span;
    std::vector<cl_ulong> masses;
};

// Skewed labels fall off as 1 / (c + 1)(c + 2), so that at least half are in cluster 0.
labelling make_labels(rig &on, size_t bytes, size_t count, size_t clusters, bool skewed)
{
    static const kmcl_type types[] = {KMCL_UINT8, KMCL_UINT16, KMCL_UINT32, KMCL_UINT64};
    labelling made{compute::buffer(on.opencl, count * bytes), {}, std::vector<cl_ulong>(clusters)};
    made.span = {made.buffer.get(), 0, count, types[__builtin_ctzl(bytes)]};
    std::mt19937_64 random(1);
    std::vector<unsigned char> period(PERIOD * bytes);
    for (size_t i = 0; i < PERIOD; i++) {
        const double u = double(random() >> 11) * 0x1p-53;
        const double drawn = skewed ? 1 / (1 - u * clusters / (clusters + 1.0)) - 1 : u * clusters;
        const size_t label = std::min(size_t(drawn), clusters - 1);
        std::memcpy(&period[i * bytes], &label, bytes);
        made.masses[label] += count / PERIOD;
    }
    on.queue.enqueue_write_buffer(made.buffer, 0, period.size(), period.data());
    for (size_t filled = period.size(); filled < count * bytes; filled *= 2)
        on.queue.enqueue_copy_buffer(made.buffer, made.buffer, 0, filled, filled);
    return made;
}

double time_update(rig &on, const labelling &labels, const std::string &yaml)
{
    kmcl_options *made = nullptr;
    check(kmcl_options_create(&made));
    const std::unique_ptr<kmcl_options, void (*)(kmcl_options *)> options(made, kmcl_options_free);
    check(kmcl_options_load_string(made, yaml.c_str()));
    compute::vector<cl_ulong> masses(labels.masses.size(), on.opencl), position(1, on.opencl);
    const kmcl_span first_bad = span_of(position, KMCL_UINT64);
    const double seconds = median_seconds(
        [&] {
            check(kmcl_enqueue_mass_update(on.context, labels.span, nullptr,
                                           span_of(masses, KMCL_UINT64), made, &first_bad,
                                           nullptr));
            on.queue.finish();
        },
        on.device.type() & CL_DEVICE_TYPE_GPU ? 0.01 : 0.05);
    std::vector<cl_ulong> found(masses.size());
    compute::copy(masses.begin(), masses.end(), found.begin(), on.queue);
    require(found == labels.masses, yaml.c_str());
    return seconds;
}

void sweep(int argc, char **argv)
{
    rig on(argc > 1 ? argv[1] : "auto");
    const size_t bytes = argc > 2 ? std::stoul(argv[2]) / 8 : 4;
    std::istringstream list(argc > 3 ? argv[3] : "2,4,16,64,256,1024,4096,16384,65536");
    std::vector<std::string> variants(argv + std::min(argc, 4), argv + argc);
    if (variants.empty()) {
        for (size_t i = 0; kmcl_strategy_at(i); i++)
            variants.push_back(std::string("strategy: ") + kmcl_strategy_at(i)->name);
        variants.emplace_back("strategy: auto");
    }
    // Small labels take the bytes of 32-bit ones, so that the launches weigh the same.
    const size_t count = (size_t{4} << (on.device.type() & CL_DEVICE_TYPE_GPU ? 28 : 24)) /
                         std::min(bytes, size_t{4});
    const double bandwidth = on.bandwidth();
    std::puts("device,bandwidth,bits,labels,spread,clusters,options,seconds");
    for (std::string item; std::getline(list, item, ',');)
        for (const bool skewed : {false, true}) {
            const labelling labels = make_labels(on, bytes, count, std::stoul(item), skewed);
            for (const std::string &yaml : variants) {
                std::printf("\"%s\",%.4g,%zu,%zu,%s,%s,\"%s\",%.4g\n", on.device.name().c_str(),
                            bandwidth, 8 * bytes, count, skewed ? "skewed" : "uniform",
                            item.c_str(), yaml.c_str(), time_update(on, labels, yaml));
                std::fflush(stdout);
            }
        }
}

} // namespace

int main(int argc, char **argv)
{
    return run_benchmark([&] { sweep(argc, argv); });
}
