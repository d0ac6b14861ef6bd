# Full duplex, process-and-forward, under Rayleigh fading with precoding (section IV-D).
data: cifar10
system:
  channel: rayleigh
training:
  init: cifar-fd-pf
  minutes: 6
  learning_rate: 0.002
  muon_rate: 0.003
  weight_decay: 0.03
  validations: 2
  stored_bits: 16
