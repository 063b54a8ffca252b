split: {} # marks.py holds out whole plots and frames
crop: {working_length: 56, size: 384}
augment: {copies: 0, blur: 0.9, noise: 6, crop: 1.15, brightness: 0.3, contrast: 0.3, hue: 10, mosaic: 0.4}
train: {steps: 13000, softness: 0.1, learning_rate: 0.004, final_size: 384, cache_gb: 4}
models:
  rice: {network: yolo-rice-lite, start: wheat}
package: {}
