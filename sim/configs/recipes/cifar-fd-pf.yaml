# Full duplex, process-and-forward, for links of 0-10 dB and powers of 0-6 dB.
data: cifar10
system:
  schedule: full-duplex
  blocks: 6
  relay: pf
  ratio: 1/4
  links: {sr_db: [0, 10], rd_db: [0, 10], sd_db: 0, ps_db: [0, 6], pr_db: [0, 6]}
  backbone: {name: compact, width: 128, encoder_layers: 4, decoder_layers: 5}
training:
  steps: 35000
  batch: 64
  learning_rate: 0.0015
  muon_rate: 0.005
  muon_momentum: 0.95
  weight_decay: 0.03
  validations: 15
  validation_images: 1000
  store_half: true
