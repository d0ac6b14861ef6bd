# Full duplex, amplify-and-forward.
data: cifar10
system:
  relay: af
  backbone: {name: compact, width: 160, encoder_layers: 4, decoder_layers: 6}
training:
  init: cifar-fd-pf
  minutes: 12
  mirror_noise: true
  learning_rate: 0.001
  muon_rate: 0.0012
  muon_momentum: 0.95
  weight_decay: 0.03
  validations: 2
  stored_bits: 8
