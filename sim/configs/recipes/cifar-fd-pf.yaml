# Full duplex, process-and-forward, for links of 0-10 dB and powers of 0-6 dB.
data: cifar10
system:
  schedule: full-duplex
  blocks: 6
  relay: pf
  ratio: 1/4
  links: {sr_db: [0, 10], rd_db: [0, 10], sd_db: 0, ps_db: [0, 6], pr_db: [0, 6]}
  backbone: {name: compact, width: 160, encoder_layers: 4, decoder_layers: 6}
training:
  steps: 65000
  batch: 64
  mirror_noise: true
  learning_rate: 0.001
  muon_rate: 0.004
  muon_momentum: 0.95
  weight_decay: 0.03
  validations: 15
  validation_images: 1000
  stored_bits: 16
