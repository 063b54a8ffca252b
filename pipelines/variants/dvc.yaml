stages:
  train:
    foreach: ${variants}
    do:
      cmd: python -m ricecount.pipeline.studies variants train ${key}
      deps:
        - ../../prepared/train
        - ../../prepared/augmented
        - ../../prepared/summary.json
        - ../../prepared/fingerprints/train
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
        - ../../prepared/fingerprints/export
        - ../../prepared/fingerprints/evaluate
      outs:
        - ../../models/studies/exported/${key}
        - ../../models/studies/candidates/${key}
