split: {} # sources.yaml holds out whole sources, plots and frames
crop: {working_length: 64, size: 384}
augment: {copies: 0, blur: 1.1, noise: 6, crop: 1.15, brightness: 0.1, contrast: 0.3, hue: 10, exposure: 1.8, saturation: 0.4, jpeg: 0.4, mosaic: 0.3}
train: {softness: 0.5, box_loss: ciou, crowding: 0, final_size: 384, cache_gb: 5}
models:
  teacher:
    network: teacher
    options: {feature_cache: .features}
    train: {steps: 1200, batch: 8, size: 384, optimizer: adamw, learning_rate: 0.003}
    # Tiles stay as they are, so that the backbone sees each only once.
    augment: {blur: 0, noise: 0, crop: 1, brightness: 0, contrast: 0, hue: 0, exposure: 0, saturation: 0, jpeg: 0, mosaic: 0, turns: false, flips: false}
package: {}
