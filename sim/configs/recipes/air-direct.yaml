# No relay, on a real waveform.
data: null  # Give a folder of photographs with --data.
system:
  schedule: direct
  channel: air
  group_limit: 16
  links: {sr_db: 5, rd_db: 5, sd_db: 0, ps_db: [-3, 25], pr_db: [-3, 25], same_power: true}
  backbone: {name: compact, seam_layers: 1}
training:
  init: air-fd
  steps: 2500
  batch: 8
  crop: 64
  graphics: 0.2
  seam_weight: 2.3
  mirror_noise: true
  learning_rate: 0.002
  muon_rate: 0.003
  muon_momentum: 0.95
  weight_decay: 0.03
  validations: 3
  validation_images: 8
  stored_bits: 16
