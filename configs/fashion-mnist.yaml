# 60,000 pictures of clothes, 28 x 28 pixels each.
# On Debian and Ubuntu: apt install dataset-fashion-mnist
input:
  path: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
clusters: 256
output:
  dir: ../out/fashion-mnist
  format: npy
