# Nothing is trained. The direct link weakens with the others, because the power falls.
title: A learned code against fixed and matched digital rates
data: cifar10
limit: 2000
links: {power_db: [-3, 0, 2, 3, 4, 6, 9]}
series:
  - {label: cifar-fd-pf, model: cifar-fd-pf}
  - {label: HEVC at the link's rate, baseline: {duplex: full-duplex}}
  - {label: HEVC at the rate for 3 dB, baseline: {duplex: full-duplex, fixed_for: {power_db: 3}}}
  - {label: HEVC at the cut-set bound, baseline: {duplex: full-duplex, rate: cut-set}}
comparisons:
  - series: [cifar-fd-pf, HEVC at the link's rate]
show: [rate_bits, lost_share]
published:
  source: Process-and-Forward, Table V, with a 14 M parameter model for that one link
  data: cifar10
  values:
    - {series: cifar-fd-pf, at: {power_db: 3}, figures: {psnr_db: 33.53}}
