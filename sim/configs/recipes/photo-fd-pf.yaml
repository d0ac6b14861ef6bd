# Photographs of any size: power moves between tiles, and the decoder looks across their borders.
data: null  # Give a folder of photographs with --data.
system:
  group_limit: 16
  backbone: {name: compact, seam_layers: 1}
training:
  init: cifar-fd-pf
  steps: 10000
  batch: 4
  crop: 96
  graphics: 0.2
  seam_weight: 2.3
  mirror_noise: true
  learning_rate: 0.001
  muon_rate: 0.003
  muon_momentum: 0.95
  weight_decay: 0.03
  validations: 5
  validation_images: 16
  stored_bits: 16
