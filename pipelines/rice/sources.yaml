folder: ../../../shared/data # holds rice-stages/, rice-masks/, wheat/ and frames/; README.md says where each comes from

# How many tiles each source gives. Training draws tiles evenly, so these are the sources' weights.
tiles: {simulated: 2400, stages: 1600, masks: 2200, jointing: 350, wheat: 350, no_crop: 450, dappled: 350}
