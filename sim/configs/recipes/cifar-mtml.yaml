# MTML-RSC for a CPU: one model for every SNR and relay position, on AWGN, in fading and behind an OFDM receiver.
data: cifar10
system:
  schedule: orthogonal
  hop_ratio: 1/12
  channel: air
  links: {snr_db: [-5, 15], d_sr: [0.1, 0.9], exponent: 2}
  mtml: {direct_decoding: true, soft_labels: true}
  backbone: compact-mtml
training:
  minutes: 78
  class_weight: 0.1
  true_labels: 0
  weight_decay: 0.05
  stages:
    first-hop: {share: 20, learning_rate: 0.003, muon_rate: 0.01}
    classifier: {share: 24, batch: 128, learning_rate: 0.004, muon_rate: 0.02, label_smoothing: 0.1}
    joint: {share: 34, batch: 64, learning_rate: 0.002, muon_rate: 0.002}
  validations: 26
  validation_images: 1000
  stored_bits: 16
