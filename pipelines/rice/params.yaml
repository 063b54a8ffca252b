split: {} # sources.yaml holds out whole sources, plots and frames
crop: {working_length: 64, size: 384}
augment: {copies: 0, blur: 1.1, noise: 6, crop: 1.15, brightness: 0.1, contrast: 0.3, hue: 10, exposure: 1.8, saturation: 0.4, jpeg: 0.4, mosaic: 0.3}
train: {spread: 0.22, box_loss: ciou, final_size: 320, cache_gb: 5}
models:
  teacher:
    network: teacher
    options: {feature_cache: .features}
    train: {steps: 1200, batch: 8, size: 384, final_size: 384, spread: 0, softness: 0.5, optimizer: adamw, learning_rate: 0.003}
    # Tiles stay as they are, so that the backbone sees each only once.
    augment: {blur: 0, noise: 0, crop: 1, brightness: 0, contrast: 0, hue: 0, exposure: 0, saturation: 0, jpeg: 0, mosaic: 0, turns: false, flips: false}
  held-out-rice:
    network: yolo-rice-lite
    start: start/rice
    train: &paired {steps: 3500, learning_rate: 0.002, consistency: 8, pair_zoom: 1.5}
  held-out-yolo-rice:
    network: yolo-rice
    start: start/yolo-rice
    train: &paper {steps: 1200, learning_rate: 0.003, size: 192, final_size: 256, box_loss: mpdiou}
  rice:
    network: yolo-rice-lite
    start: models/exported/held-out-rice
    train: {<<: *paired, steps: 6000, learning_rate: 0.003, seed: 1}
  yolo-rice:
    network: yolo-rice
    start: models/exported/held-out-yolo-rice
    train: {<<: *paper, steps: 700, learning_rate: 0.002, seed: 1}
package: {}
