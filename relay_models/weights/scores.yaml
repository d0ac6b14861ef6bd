# From `deepjscc eval NAME --data DATA --json`, at its default link and seed.
# golden_psnr_db is on the one picture of tests/relay_models/test_bundled.py.
air-direct:
  fingerprint: "77dcb554beb61eb8"
  data: kodak
  pictures: 24
  psnr_db: 33.98
  psnr_interval_db: 1.16
  psnr_of_mean_mse_db: 33.08
  ssim: 0.9242
  border_error_ratio: 1.08
  golden_psnr_db: 34.67
air-fd:
  fingerprint: "3ead02d79f4d62c6"
  data: kodak
  pictures: 24
  psnr_db: 35.47
  psnr_interval_db: 1.13
  psnr_of_mean_mse_db: 34.61
  ssim: 0.9449
  border_error_ratio: 1.08
  golden_psnr_db: 35.98
air-fd-low:
  fingerprint: "92ec35c4b28ebff1"
  data: kodak
  pictures: 24
  psnr_db: 26.33
  psnr_interval_db: 1.15
  psnr_of_mean_mse_db: 25.43
  ssim: 0.7107
  border_error_ratio: 0.99
  golden_psnr_db: 26.35
air-hd:
  fingerprint: "7ee9b072583e8473"
  data: kodak
  pictures: 24
  psnr_db: 34.97
  psnr_interval_db: 1.16
  psnr_of_mean_mse_db: 34.07
  ssim: 0.9396
  border_error_ratio: 1.07
  golden_psnr_db: 35.57
air-orthogonal:
  fingerprint: "a40e6c1fc1c34a34"
  data: kodak
  pictures: 24
  psnr_db: 34.77
  psnr_interval_db: 1.16
  psnr_of_mean_mse_db: 33.88
  ssim: 0.9395
  border_error_ratio: 1.03
  golden_psnr_db: 35.54
cifar-direct:
  fingerprint: "89110d906fc51d75"
  data: cifar10
  pictures: 10000
  psnr_db: 29.69
  psnr_interval_db: 0.05
  psnr_of_mean_mse_db: 28.91
  ssim: 0.9352
  golden_psnr_db: 34.09
cifar-fd-af:
  fingerprint: "1cfa12ec1914b451"
  data: cifar10
  pictures: 10000
  psnr_db: 33.01
  psnr_interval_db: 0.05
  psnr_of_mean_mse_db: 32.2
  ssim: 0.9677
  golden_psnr_db: 37.09
cifar-fd-pf:
  fingerprint: "2610267db29ecb25"
  data: cifar10
  pictures: 10000
  psnr_db: 33.68
  psnr_interval_db: 0.05
  psnr_of_mean_mse_db: 32.85
  ssim: 0.9721
  golden_psnr_db: 37.69
cifar-fd-pf-fading:
  fingerprint: "8ebb6c9a8d2d3776"
  data: cifar10
  pictures: 10000
  psnr_db: 30.87
  psnr_interval_db: 0.08
  psnr_of_mean_mse_db: 27.97
  ssim: 0.938
  golden_psnr_db: 32.23
cifar-hd-pf:
  fingerprint: "25e193abf5dd8cfe"
  data: cifar10
  pictures: 10000
  psnr_db: 32.08
  psnr_interval_db: 0.05
  psnr_of_mean_mse_db: 31.25
  ssim: 0.9602
  golden_psnr_db: 36.15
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
  fingerprint: "03f02e11f10c9712"
  data: kodak
  pictures: 24
  psnr_db: 37.75
  psnr_interval_db: 1.12
  psnr_of_mean_mse_db: 36.9
  ssim: 0.9648
  border_error_ratio: 1.02
  golden_psnr_db: 38.19
photo-fd-pf-low:
  fingerprint: "fcd188ce6c84cf2c"
  data: kodak
  pictures: 24
  psnr_db: 26.86
  psnr_interval_db: 1.18
  psnr_of_mean_mse_db: 25.92
  ssim: 0.7371
  border_error_ratio: 0.99
  golden_psnr_db: 27.34
