#include "groups.h"

int main(int argc, char **argv)
{
    const test_group groups[] = {
        {"reference", reference_tests},
        {"device", device_tests},
        {"cases", case_tests},
        {"refusals", refusal_tests},
        {"data", data_tests},
        {"fit", fit_tests},
        {"predict", predict_tests},
        {"refine", refine_tests},
        {"seeding", seeding_tests},
        {"strategies", strategy_tests},
        {"labeling", labeling_tests},
        {"sizes", size_tests},
        {"races", race_tests},
        {"property", property_tests},
        {"cache", cache_tests},
        {"process", process_tests},
        {"range", range_tests},
        {"ranks", rank_tests},
        {"streaming", streaming_tests},
        {"variants", variant_tests},
        {"checkpoint", checkpoint_tests},
        {"child", process_children},
        {"slow", slow_tests},
        {"slow", slow_property_tests},
    };
    return run_test_groups(groups, COUNT(groups), argc, argv);
}
