groups = [
  'cache',
  'cases',
  'checkpoint',
  'data',
  'device',
  'fit',
  'labeling',
  'predict',
  'process',
  'property',
  'races',
  'range',
  'ranks',
  'reference',
  'refusals',
  'refine',
  'seeding',
  'sizes',
  'strategies',
  'streaming',
  'variants',
]

sources = ['main.c']
foreach group : groups
  sources += 'test_@0@.c'.format(group)
endforeach

test_engine = executable(
  'test_engine',
  sources,
  dependencies: [test_support_dep, opencl_dep, threads_dep],
)

# These need many kernel builds of their own, mostly to repeat others in another precision or shape.
costly = [
  '*/float64/portable_*',
  'checkpoint/*/float64',
  'checkpoint/another_device_resumes',
  'checkpoint/seeding_runs_trials_and_ranges_resume',
  'data/chunks/float32/portable_gpu',
  'device/gpu_and_cpu_agree',
  'labeling/*/portable_cpu',
  'labeling/a_filter_that_stops_paying_is_dropped',
  'labeling/boxes_around_panels',
  'labeling/direct/float64',
  'labeling/few_long_centroids',
  'labeling/grid/float64',
  'labeling/long_sketches',
  'labeling/many_long_centroids',
  'labeling/many_short_centroids',
  'labeling/projected/float64',
  'labeling/sketch/float64',
  'labeling/thousands_of_centroids',
  'labeling/whatever_auto_picks',
  'process/*/float64',
  'ranks/*/float32/portable_gpu',
  'ranks/each_rank_may_have_its_own_device_and_plan',
  'ranks/other_ranks_resume',
  'refine/never_loses_and_repeats_everywhere/float64',
  'seeding/same_bytes_everywhere/float32/portable_gpu',
  'seeding/same_bytes_everywhere/float64',
  'seeding/screening_short_rows_changes_nothing/float64',
  'sizes/few_rows',
  'sizes/odd_shapes',
  'strategies/both_pipelines*/float64',
  'strategies/both_pipelines/float32/portable_gpu',
  'strategies/both_pipelines_weighted',
  'strategies/large_tables_are_tiled',
  'strategies/launch_sizes',
]
without_costly = []
foreach pattern : costly
  without_costly += '-' + pattern
endforeach

kernel_groups = ['labeling', 'sizes', 'strategies']

# Building kernels takes most of the time, so the groups that build the most start first.
# The group `races` is for Oclgrind, and adds nothing without it.
foreach group : groups
  if group == 'races'
    continue
  endif
  test(
    group,
    test_engine,
    args: [group] + without_costly,
    suite: group in kernel_groups ? 'kernels' : 'engine',
    timeout: 900,
    priority: group in kernel_groups ? 1 : 0,
  )
endforeach

test('slow', test_engine, args: 'slow', suite: 'slow', timeout: 3600)
test('costly', test_engine, args: costly, suite: 'slow', timeout: 3600)
