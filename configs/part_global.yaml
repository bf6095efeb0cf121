# A table of counters per work-group in global memory, updated with atomics and then reduced. Only
# the items of one group contend, and the table may be larger than local memory.
#
# Every strategy gives the same bytes. To try this one on your own data:
#   kmeans-cl fit DATA -k N -c configs/part_global.yaml
input:
  path: sample.csv
clusters: 6

pipeline: three_stage # separate kernels, so each update can have its own launch sizes
mass_update:
  strategy: part_global
  global_size: 2048 # work-items in all: 32 groups, so 32 tables
  local_size: 64 # work-items in a group
centroid_update:
  strategy: part_global
  global_size: auto
  local_size: auto

output:
  dir: ../out/part_global
  measurements: true # the time of every kernel launch, in measurements.csv
