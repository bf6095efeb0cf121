# A table of counters per work-group in local memory, updated with local atomics and then reduced.
# Made for GPUs. A table that does not fit is worked through in tiles.
#
# Every strategy gives the same bytes. To try this one on your own data:
#   kmeans-cl fit DATA -k N -c configs/part_local.yaml
input:
  path: sample.csv
clusters: 6

strategy: part_local
per_device: # the first entry that matches the device applies
  - match: gpu
    mass_update: {local_size: 256}
    centroid_update: {local_size: 256}

output:
  dir: ../out/part_local
  measurements: true # the time of every kernel launch, in measurements.csv
