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

simulated_tiles: 2400
wheat_photos: 300

# How many tiles each source gives. Training draws tiles evenly, so these are the sources' weights.
tiles:
  labeller: {simulated: 1000, wheat: 1000, stages: 400, masks: 400, heading: 700, weeds: 280, seedlings: 30, jointing: 150, no_crop: 60, dappled: 50}
  # A tile of tangled rice holds five times the boxes of one at heading, and their labels are the least sure.
  held-out: &held-out
    simulated: 2400
    wheat: 2200
    stages: 1400
    masks: 1000
    ripe: 900
    heading: 1800
    close: 1500
    pasted: 2200
    weeds: 800
    seedlings: 80
    jointing: 400
    no_crop: 160
    dappled: 160
    wrong_scale: 450
  all: {<<: *held-out, boxes: 3200, heading: 2400, pasted: 2600, stages: 1600, masks: 1200, weeds: 1100, jointing: 550}
