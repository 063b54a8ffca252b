# What `dvc repro` does with the photos in data/. docs/train.md lists every key.

split: {train: 8, val: 1, test: 1}

crop:
  working_length: 56 # photos are scaled so that a typical box is about this long, in pixels
  size: 640
  overlap: 96

augment:
  copies: 1 # of each training tile, written with the `stored` effects; the trainer applies the others
  stored: [blur, noise, hue]
  blur: 1.2
  noise: 8
  crop: 1.4
  brightness: 0.3
  contrast: 0.3
  hue: 15
  rotation: 0
  flips: true
  mosaic: 0.5

train:
  preset: adapt # a model without a start trains as with quick; or paper
  steps: null # null: 12 a training tile, from 600 to 30,000; a sixth of that to adapt
  minutes: null # a time budget for each model
  seed: 0

# Each of these is trained, and the best becomes the champion.
models:
  yolo-rice-lite:
    network: yolo-rice-lite
    start: rice # goes on from this model, which is also the first champion; null trains from scratch
  yolo-rice:
    network: yolo-rice
    options: {backbone: fasternet, heads: 2, attention: channel}
    start: yolo-rice
    fewest_panicles: 3000 # it is slower, and with fewer labels it would only take time
    train: {box_loss: mpdiou}

package:
  device: cpu # or cuda: which runner the Bento holds
