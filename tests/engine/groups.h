/* One list of tests per file. */
#ifndef TESTS_ENGINE_GROUPS_H
#define TESTS_ENGINE_GROUPS_H

#include "runner.h"

extern const test cache_tests[];
extern const test case_tests[];
extern const test checkpoint_tests[];
extern const test data_tests[];
extern const test device_tests[];
extern const test fit_tests[];
extern const test labeling_tests[];
extern const test predict_tests[];
extern const test process_tests[];
extern const test process_children[];
extern const test property_tests[];
extern const test race_tests[];
extern const test range_tests[];
extern const test rank_tests[];
extern const test reference_tests[];
extern const test refusal_tests[];
extern const test refine_tests[];
extern const test seeding_tests[];
extern const test size_tests[];
extern const test slow_property_tests[];
extern const test slow_tests[];
extern const test strategy_tests[];
extern const test variant_tests[];
extern const test streaming_tests[];

/* Each new feature count costs kernel builds, so tests share these where they can. Neither is a
 * multiple of a vector width, and the wide one can be projected. */
constexpr int NARROW = 3;
constexpr int WIDE = 37;

#endif
