# One table of counters in global memory, which all work-items update with atomics. Nothing has to
# be merged, and it needs the least memory. Work-items wait on each other when clusters are few.
#
# Every strategy gives the same bytes. To try this one on your own data:
#   kmeans-cl fit DATA -k N -c configs/global_atomic.yaml
input:
  path: sample.csv
clusters: 6

pipeline: auto # fused where the table allows it, else three_stage
strategy: global_atomic # short for mass_update.strategy and centroid_update.strategy

output:
  dir: ../out/global_atomic
  measurements: true # the time of every kernel launch, in measurements.csv
