frames: [30, 10, 20] # simulated, to train, validate and test on
budget: {steps: 1000}

trained:
  # The paper's is yolov5x, from COCO weights, with the preset's batch and epochs. That needs a GPU.
  panicledetect: {network: yolov5n, train: {preset: panicledetect, batch: 6}}
  ours: {network: yolo-rice-lite}

charted: [mape, r2, bias]

# The PanicleDetect paper's text
paper:
  PanicleDetect: {mape: 3.44, accuracy: 0.9277}
  Panicle-SEG: {mape: 13.59, r2: 0.68, precision: 0.7939, recall: 0.8066, f1: 0.7949, accuracy: 0.7179}
