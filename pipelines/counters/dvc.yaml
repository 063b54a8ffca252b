stages:
  prepare:
    cmd: python -m ricecount.pipeline.studies counters prepare
    deps: [../../prepared/fingerprints/simulate]
    params: [frames]
    outs: [../../prepared/counters]

  train:
    foreach: ${trained}
    do:
      cmd: python -m ricecount.pipeline.studies counters train ${key}
      deps:
        - ../../prepared/counters
        - ../../prepared/fingerprints/train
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
      - ../../prepared/fingerprints/studies
    params: [charted, paper]
    outs:
      - results.csv: {cache: false}
      - results.png: {cache: false}
