# kmeans-cl fit -c configs/quick-start.yaml
# Then open out/quick-start/report.html. Paths are relative to this file.
input:
  # Made by: kmeans-cl generate -n 1000 -d 4 -k 6 --spread 4 --seed 14
  path: sample.csv
clusters: 6
n_init: 4
output:
  dir: ../out/quick-start
