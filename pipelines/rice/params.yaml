split: {} # marks.py holds out whole plots and frames
crop: {working_length: 56, size: 384}
augment: {copies: 0, blur: 0.9, noise: 6, crop: 1.15, brightness: 0.3, contrast: 0.3, hue: 10, mosaic: 0.4}
train: {softness: 0.1, final_size: 384, cache_gb: 4}
models:
  draft: {network: yolo-rice-lite, start: wheat, train: {steps: 13000, learning_rate: 0.004}}
  # At any one threshold, the draft counts too many sparse panicles and too few tangled ones.
  rice:
    network: yolo-rice-lite
    start: models/exported/draft
    train: {steps: 500, learning_rate: 0.0008, crowding: 10, seed: 1}
package: {}
