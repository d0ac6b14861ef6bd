# Nothing is trained. Give the Kodak pictures with --data.
title: The photograph models at ratio 1/4 against the digital baseline
data: kodak
links: {power_db: [0, 3, 6]}
series:
  - {label: photo-fd-pf, model: photo-fd-pf}
  - {label: air-fd, model: air-fd}
  - {label: Full-duplex HEVC, baseline: {duplex: full-duplex}}
comparisons:
  - series: [photo-fd-pf, Full-duplex HEVC]
show: [border_error_ratio]
