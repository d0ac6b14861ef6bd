# As air-fd, at the ratio of photo-fd-pf-low.
data: null  # Give a folder of photographs with --data.
system:
  ratio: 3/128
  tile: 128
  channel: air
  group_limit: 12
  links: {sr_db: [0, 10], rd_db: [0, 10], sd_db: 0, ps_db: [-3, 25], pr_db: [-3, 25], same_power: true}
  backbone: {name: compact, patch: 16, seam_layers: 1, tones: 4}
training:
  init: photo-fd-pf-low
  minutes: 20
  batch: 6
  crop: 256
  graphics: 0.15
  seam_weight: 6
  mirror_noise: true
  learning_rate: 0.001
  muon_rate: 0.002
  muon_momentum: 0.95
  weight_decay: 0.03
  validations: 3
  validation_images: 8
  stored_bits: 16
