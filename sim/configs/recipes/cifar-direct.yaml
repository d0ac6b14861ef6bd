# No relay: the reference for what a relay adds.
data: cifar10
system:
  schedule: direct
  links: {sr_db: 5, rd_db: 5, sd_db: 0, ps_db: [0, 6], pr_db: 3}
  backbone: {name: compact, width: 160, encoder_layers: 4, decoder_layers: 6}
training:
  init: cifar-fd-pf
  minutes: 14
  mirror_noise: true
  learning_rate: 0.001
  muon_rate: 0.0012
  muon_momentum: 0.95
  weight_decay: 0.03
  validations: 2
  stored_bits: 8
