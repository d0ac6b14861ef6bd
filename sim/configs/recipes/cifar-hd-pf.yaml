# Half duplex, process-and-forward. It learns three values of alpha, and then which is best on each link.
data: cifar10
system:
  schedule: half-duplex
  alpha: [2/6, 3/6, 4/6]
training:
  init: cifar-fd-pf
  minutes: 6
  learning_rate: 0.002
  muon_rate: 0.003
  weight_decay: 0.03
  validations: 2
  stored_bits: 16
