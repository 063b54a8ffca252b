split: {} # sources.yaml holds out whole sources, plots and frames
crop: {working_length: 64, size: 384}
augment: {copies: 0, blur: 1.1, noise: 6, crop: 1.15, brightness: 0.1, contrast: 0.3, hue: 10, exposure: 1.8, saturation: 0.4, jpeg: 0.4, mosaic: 0.3}
train: {spread: 0.22, box_loss: ciou, final_size: 320, cache_gb: 10}
models:
  labeller:
    network: teacher
    options: {backbone: facebook/dinov2-base, backbone_rate: 0.03}
    train: &tuning {steps: 800, batch: 32, optimizer: adamw, learning_rate: 0.001, weight_decay: 0.05}
    augment: &mild {exposure: 1, jpeg: 0.25, mosaic: 0.1}
  held-out-teacher: &teacher
    network: teacher
    train: {<<: *tuning, steps: 1200, batch: 48}
    augment: *mild
  teacher: *teacher
  held-out-rice:
    network: yolo-rice-lite
    start: wheat
    teacher: models/trained/held-out-teacher
    train: &distilling {steps: 99999, minutes: 3.5, batch: 96, learning_rate: 0.004, consistency: 8, pair_zoom: 1.5, imitation: 0.6}
  held-out-yolo-rice:
    network: yolo-rice
    teacher: models/trained/held-out-teacher
    train: &paper {<<: *distilling, box_loss: mpdiou}
  rice:
    network: yolo-rice-lite
    start: models/exported/held-out-rice
    teacher: models/trained/teacher
    train: {<<: *distilling, minutes: 5, seed: 1}
  yolo-rice:
    network: yolo-rice
    start: models/exported/held-out-yolo-rice
    teacher: models/trained/teacher
    train: {<<: *paper, minutes: 5, seed: 1}
package: {}
