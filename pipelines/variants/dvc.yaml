stages:
  train:
    foreach: ${variants}
    do:
      cmd: python -m ricecount.pipeline.studies variants train ${key}
      deps:
        - ../../prepared/train
        - ../../prepared/augmented
        - ../../prepared/summary.json
        - ../../src/ricecount/datasets/augment.py
        - ../../src/ricecount/networks
        - ../../src/ricecount/training/batches.py
        - ../../src/ricecount/training/device.py
        - ../../src/ricecount/training/fit.py
        - ../../src/ricecount/training/optimizer.py
        - ../../src/ricecount/training/recipe.py
      params:
        - budget
        - train_large
        - variants.${key}
        - ../../params.yaml: [augment]
      outs:
        - ../../models/studies/trained/${key}

  score:
    foreach: ${variants}
    do:
      cmd: python -m ricecount.pipeline.studies variants score ${key}
      deps:
        - ../../models/studies/trained/${key}
        - ../../prepared/val
        - ../../prepared/test
        - ../../src/ricecount/counting
        - ../../src/ricecount/evaluation
        - ../../src/ricecount/runtimes
        - ../../src/ricecount/training/export.py
        - ../../src/ricecount/training/graphs.py
      outs:
        - ../../models/studies/exported/${key}
        - ../../models/studies/candidates/${key}
