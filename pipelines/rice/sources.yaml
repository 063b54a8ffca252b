folder: ../../../shared/data # README.md says what it holds, and where each source comes from

# Whole plots, frames and sources are kept apart, as their pictures show the same plants.
held_out:
  tune: [J2N269_*, FSF2L_DJI_0004.*, weeds/08?.jpg]
  test:
    - rice-boxes/*/*
    - mprt/*
    - rice-heading/*/*_21.*
    - XN599_*
    - J2B439_*
    - FSF1E_DJI_005?.*
    - weeds/1??.jpg
    - seedlings/02[4-9].jpg
    - seedlings/03?.jpg

# A typical panicle's length in pixels, where there are no labels to measure it from.
lengths:
  rice-stages/*/X*: 28
  rice-stages/*/*: 20
  rice-masks/*/*: 135
  harvest/000001.png: 45
  harvest/2.jpg: 100
  harvest/*: 75
  heading/2019*: 150
  heading/2020*: 85
  lodged/25_2df*: 34
  lodged/25hab*: 42
  mprt/*: 42
  weeds/*: 70
  seedlings/*: 130

# The packaged models' own. The validation tiles' labels are too unsure: tuned on them, rice counts long panicles twice.
thresholds:
  rice: {score: 0.37, nms_iou: 0.3}
  yolo-rice: {score: 0.37, nms_iou: 0.3}

simulated_tiles: 1200
wheat_photos: 300

# How many tiles each source gives. Training draws tiles evenly, so these are the sources' weights.
tiles:
  teacher: {simulated: 130, wheat: 130, stages: 110, masks: 90, heading: 70, weeds: 40, seedlings: 6, jointing: 20, no_crop: 8, dappled: 6}
  # A tile of tangled rice holds five times the boxes of one at heading, and their labels are the least sure.
  held-out: &held-out
    simulated: 1200
    wheat: 1100
    stages: 700
    masks: 500
    ripe: 450
    heading: 900
    close: 750
    pasted: 1100
    weeds: 400
    seedlings: 40
    jointing: 200
    no_crop: 80
    dappled: 80
    wrong_scale: 225
  all: {<<: *held-out, boxes: 1600, heading: 1200, pasted: 1300, stages: 800, masks: 600, weeds: 550, jointing: 275}
