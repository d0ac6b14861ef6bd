# Photographs at the ratio of the paper's section V-F: 1,152 symbols for each tile of 128x128 pixels.
data: null  # Give a folder of photographs with --data.
system:
  ratio: 3/128
  tile: 128
  group_limit: 12
  backbone: {name: compact, patch: 16, seam_layers: 1, tones: 4}
training:
  init: photo-fd-pf
  minutes: 50
  batch: 6
  crop: 256
  graphics: 0.12
  seam_weight: 6
  mirror_noise: true
  learning_rate: 0.001
  muon_rate: 0.003
  muon_momentum: 0.95
  weight_decay: 0.03
  validations: 5
  validation_images: 16
  stored_bits: 16
