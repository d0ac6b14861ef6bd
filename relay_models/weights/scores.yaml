# From `deepjscc eval NAME --data DATA --json`, at its default link and seed.
# golden_psnr_db is on the one picture of tests/relay_models/test_bundled.py.
air-direct:
  fingerprint: "707a82838a4db79f"
  data: kodak
  pictures: 24
  psnr_db: 33.86
  psnr_interval_db: 1.16
  psnr_of_mean_mse_db: 32.95
  ssim: 0.9221
  border_error_ratio: 1.18
  golden_psnr_db: 34.61
air-fd:
  fingerprint: "4076cca0ee9e75bd"
  data: kodak
  pictures: 24
  psnr_db: 35.45
  psnr_interval_db: 1.14
  psnr_of_mean_mse_db: 34.58
  ssim: 0.9451
  border_error_ratio: 1.18
  golden_psnr_db: 35.94
air-fd-low:
  fingerprint: "cd56209f7cb080da"
  data: kodak
  pictures: 24
  psnr_db: 26.02
  psnr_interval_db: 1.12
  psnr_of_mean_mse_db: 25.18
  ssim: 0.7009
  border_error_ratio: 1.14
  golden_psnr_db: 26.0
air-hd:
  fingerprint: "6fbdeb4336bfc4aa"
  data: kodak
  pictures: 24
  psnr_db: 34.79
  psnr_interval_db: 1.15
  psnr_of_mean_mse_db: 33.89
  ssim: 0.9376
  border_error_ratio: 1.16
  golden_psnr_db: 35.45
air-orthogonal:
  fingerprint: "f84af7527e3b2e4b"
  data: kodak
  pictures: 24
  psnr_db: 34.53
  psnr_interval_db: 1.15
  psnr_of_mean_mse_db: 33.63
  ssim: 0.937
  border_error_ratio: 1.13
  golden_psnr_db: 35.31
cifar-direct:
  fingerprint: "d70c3bf770fd82e0"
  data: cifar10
  pictures: 10000
  psnr_db: 29.29
  psnr_interval_db: 0.05
  psnr_of_mean_mse_db: 28.55
  ssim: 0.9303
  golden_psnr_db: 33.65
cifar-fd-af:
  fingerprint: "df6d9615d4851db5"
  data: cifar10
  pictures: 10000
  psnr_db: 32.49
  psnr_interval_db: 0.05
  psnr_of_mean_mse_db: 31.7
  ssim: 0.9643
  golden_psnr_db: 36.45
cifar-fd-pf:
  fingerprint: "2345ecf32cbfd38b"
  data: cifar10
  pictures: 10000
  psnr_db: 33.24
  psnr_interval_db: 0.05
  psnr_of_mean_mse_db: 32.45
  ssim: 0.9697
  golden_psnr_db: 37.18
cifar-fd-pf-fading:
  fingerprint: "7416ab5c851faac6"
  data: cifar10
  pictures: 10000
  psnr_db: 30.5
  psnr_interval_db: 0.08
  psnr_of_mean_mse_db: 27.88
  ssim: 0.9349
  golden_psnr_db: 36.39
cifar-hd-pf:
  fingerprint: "6442e1ca04bd120b"
  data: cifar10
  pictures: 10000
  psnr_db: 31.61
  psnr_interval_db: 0.05
  psnr_of_mean_mse_db: 30.82
  ssim: 0.9565
  golden_psnr_db: 35.64
cifar-mtml:
  fingerprint: "f232359d06db59e4"
  data: cifar10
  pictures: 10000
  psnr_db: 27.90
  psnr_interval_db: 0.05
  psnr_of_mean_mse_db: 27.28
  ssim: 0.9058
  accuracy: 0.8347
  accuracy_interval: 0.0073
  golden_psnr_db: 25.45
photo-fd-pf:
  fingerprint: "74b184d5e346a139"
  data: kodak
  pictures: 24
  psnr_db: 37.71
  psnr_interval_db: 1.12
  psnr_of_mean_mse_db: 36.87
  ssim: 0.9641
  border_error_ratio: 1.05
  golden_psnr_db: 38.17
photo-fd-pf-low:
  fingerprint: "f051b8717e6f08a8"
  data: kodak
  pictures: 24
  psnr_db: 26.54
  psnr_interval_db: 1.15
  psnr_of_mean_mse_db: 25.65
  ssim: 0.727
  border_error_ratio: 1.15
  golden_psnr_db: 26.96
