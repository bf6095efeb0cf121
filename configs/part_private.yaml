# A table of counters per work-item, so no atomics, and then a reduction. Made for CPUs, where a
# few work-items each run through a long stretch of rows.
#
# Every strategy gives the same bytes. To try this one on your own data:
#   kmeans-cl fit DATA -k N -c configs/part_private.yaml
input:
  path: sample.csv
clusters: 6

pipeline: three_stage
mass_update:
  strategy: part_private
  vector_length: 8 # labels read at a time
centroid_update:
  strategy: part_private
  vector_length: 4

output:
  dir: ../out/part_private
  measurements: true # the time of every kernel launch, in measurements.csv
