stages:
  prepare:
    cmd: python -m ricecount.pipeline.studies counters prepare
    deps: [../../src/ricecount/datasets/paddy, ../../src/ricecount/datasets/simulate.py]
    params: [frames]
    outs: [../../prepared/counters]

  train:
    foreach: ${trained}
    do:
      cmd: python -m ricecount.pipeline.studies counters train ${key}
      deps:
        - ../../prepared/counters
        - ../../src/ricecount/datasets/augment.py
        - ../../src/ricecount/networks
        - ../../src/ricecount/training/batches.py
        - ../../src/ricecount/training/device.py
        - ../../src/ricecount/training/fit.py
        - ../../src/ricecount/training/optimizer.py
        - ../../src/ricecount/training/recipe.py
      params:
        - budget
        - trained.${key}
        - ../../params.yaml: [augment]
      outs:
        - ../../models/counters/trained/${key}
        - ../../models/counters/exported/${key}

  counters:
    cmd: python -m ricecount.pipeline.studies counters compare
    deps:
      - ../../models/counters/exported
      - ../../prepared/counters
      - ../../src/ricecount/counting
      - ../../src/ricecount/evaluation
      - ../../src/ricecount/runtimes
      - ../../src/ricecount/pipeline/studies/counters.py
    params: [charted, paper]
    outs:
      - results.csv: {cache: false}
      - results.png: {cache: false}
