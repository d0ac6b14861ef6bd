# Half duplex, process-and-forward. It learns three values of alpha, and then which is best on each link.
data: cifar10
system:
  schedule: half-duplex
  alpha: [2/6, 3/6, 4/6]
  backbone: {name: compact, width: 160, encoder_layers: 4, decoder_layers: 6}
training:
  init: cifar-fd-pf
  minutes: 20
  mirror_noise: true
  learning_rate: 0.001
  muon_rate: 0.0012
  muon_momentum: 0.95
  weight_decay: 0.03
  validations: 2
  stored_bits: 8
