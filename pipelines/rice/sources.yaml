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

simulated_tiles: 2000

# How many tiles each source gives. Training draws tiles evenly, so these are the sources' weights.
tiles:
  teacher: {simulated: 130, wheat: 130, stages: 110, masks: 90, heading: 70, weeds: 40, seedlings: 6, jointing: 20, no_crop: 8, dappled: 6}
  # A tile of tangled rice holds five times the boxes of one at heading, and their labels are the least sure.
  held-out: &held-out
    simulated: 1200
    wheat: 1300
    stages: 600
    masks: 400
    ripe: 300
    heading: 1100
    close: 700
    pasted: 1000
    weeds: 280
    seedlings: 30
    jointing: 200
    no_crop: 80
    dappled: 90
    wrong_scale: 220
  all: {<<: *held-out, boxes: 2000, heading: 1500, pasted: 1200, stages: 800, masks: 700, weeds: 450, jointing: 350}
