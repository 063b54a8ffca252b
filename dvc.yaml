stages:
  # Notes which of ricecount's code and which starting models are in use. A change reruns the stages that it bears on.
  fingerprint:
    cmd: python -m ricecount.pipeline fingerprint
    always_changed: true
    outs: [prepared/fingerprints]

  validate:
    cmd: python -m ricecount.pipeline validate
    deps:
      - data
      - prepared/fingerprints/validate
    outs:
      - prepared/photos.csv
      - reports/validation.html

  split:
    cmd: python -m ricecount.pipeline split
    deps:
      - prepared/photos.csv
      - prepared/fingerprints/split
    params: [split]
    outs:
      - prepared/splits.csv: {persist: true}

  crop:
    cmd: python -m ricecount.pipeline crop
    deps:
      - data
      - prepared/photos.csv
      - prepared/splits.csv
      - prepared/fingerprints/crop
    params: [split, crop]
    outs: [prepared/train, prepared/val, prepared/test, prepared/summary.json]

  augment:
    cmd: python -m ricecount.pipeline augment
    deps:
      - prepared/train
      - prepared/fingerprints/augment
    params: [augment]
    outs: [prepared/augmented]

  train:
    foreach: ${models}
    do:
      cmd: python -m ricecount.pipeline train ${key}
      deps:
        - prepared/train
        - prepared/augmented
        - prepared/val
        - prepared/summary.json
        - prepared/fingerprints/train
        - prepared/fingerprints/start-${key}
      params: [augment, train, "models.${key}"]
      outs:
        - models/trained/${key}
      plots:
        - reports/${key}/training.csv: {cache: false, x: step, y: score_loss}

  export:
    foreach: ${models}
    do:
      cmd: python -m ricecount.pipeline export ${key}
      deps:
        - models/trained/${key}
        - prepared/train
        - prepared/val
        - prepared/fingerprints/export
      outs:
        - models/exported/${key}

  evaluate:
    foreach: ${models}
    do:
      cmd: python -m ricecount.pipeline evaluate ${key}
      deps:
        - models/exported/${key}
        - prepared/test
        - prepared/fingerprints/evaluate
      outs:
        - models/candidates/${key}
      metrics:
        - reports/${key}/metrics.json: {cache: false}
      plots:
        - reports/${key}/precision_recall.csv: {cache: false, x: recall, y: precision}
        - reports/${key}/counts.csv: {cache: false, x: labelled, y: counted, template: scatter}

  promote:
    cmd: python -m ricecount.pipeline promote
    deps:
      - models/candidates
      - prepared/val
      - prepared/summary.json
      - prepared/fingerprints/promote
    params: [models]
    outs:
      - models/champion: {persist: true}
      - reports/contests.csv: {persist: true, cache: false}

  package:
    cmd: python -m ricecount.pipeline package
    deps: [models/champion, bentofile.yaml, prepared/fingerprints/package]
    params: [package]
    outs: [models/ricecount.bento]
