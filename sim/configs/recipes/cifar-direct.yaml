# No relay: the reference for what a relay adds.
data: cifar10
system:
  schedule: direct
  links: {sr_db: 5, rd_db: 5, sd_db: 0, ps_db: [0, 6], pr_db: 3}
training:
  init: cifar-fd-pf
  minutes: 6
  learning_rate: 0.002
  muon_rate: 0.003
  weight_decay: 0.03
  validations: 2
  stored_bits: 16
