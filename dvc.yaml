stages:
  validate:
    cmd: python -m ricecount.pipeline validate
    deps:
      - data
      - src/ricecount/datasets/groups.py
      - src/ricecount/datasets/notes.py
      - src/ricecount/datasets/report.py
      - src/ricecount/datasets/simulate.py
      - src/ricecount/datasets/validate.py
      - src/ricecount/images
      - src/ricecount/labels
      - src/ricecount/pipeline/validate.py
    outs:
      - prepared/photos.csv
      - reports/validation.html

  split:
    cmd: python -m ricecount.pipeline split
    deps:
      - prepared/photos.csv
      - src/ricecount/datasets/split.py
      - src/ricecount/pipeline/split.py
    params: [split]
    outs:
      - prepared/splits.csv: {persist: true}

  crop:
    cmd: python -m ricecount.pipeline crop
    deps:
      - data
      - prepared/photos.csv
      - prepared/splits.csv
      - src/ricecount/datasets/crop.py
      - src/ricecount/datasets/split.py
      - src/ricecount/detections.py
      - src/ricecount/images
      - src/ricecount/labels
      - src/ricecount/pipeline/crop.py
    params: [split, crop]
    outs: [prepared/train, prepared/val, prepared/test, prepared/summary.json]

  augment:
    cmd: python -m ricecount.pipeline augment
    deps:
      - prepared/train
      - src/ricecount/datasets/augment.py
      - src/ricecount/detections.py
      - src/ricecount/images
      - src/ricecount/labels
      - src/ricecount/pipeline/augment.py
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
        - src/ricecount/datasets/augment.py
        - src/ricecount/detections.py
        - src/ricecount/images
        - src/ricecount/labels
        - src/ricecount/models
        - src/ricecount/networks
        - src/ricecount/pipeline/train.py
        - src/ricecount/training/batches.py
        - src/ricecount/training/device.py
        - src/ricecount/training/fit.py
        - src/ricecount/training/optimizer.py
        - src/ricecount/training/recipe.py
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
        - src/ricecount/bundle.py
        - src/ricecount/counting
        - src/ricecount/detections.py
        - src/ricecount/evaluation
        - src/ricecount/images
        - src/ricecount/labels
        - src/ricecount/networks
        - src/ricecount/overlap.py
        - src/ricecount/pipeline/export.py
        - src/ricecount/runtimes
        - src/ricecount/training/export.py
        - src/ricecount/training/graphs.py
      outs:
        - models/exported/${key}

  evaluate:
    foreach: ${models}
    do:
      cmd: python -m ricecount.pipeline evaluate ${key}
      deps:
        - models/exported/${key}
        - prepared/test
        - src/ricecount/counting
        - src/ricecount/detections.py
        - src/ricecount/evaluation
        - src/ricecount/images
        - src/ricecount/labels
        - src/ricecount/overlap.py
        - src/ricecount/pipeline/evaluate.py
        - src/ricecount/results
        - src/ricecount/runtimes
        - src/ricecount/training/registry.py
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
      - src/ricecount/counting
      - src/ricecount/evaluation
      - src/ricecount/pipeline/promote.py
      - src/ricecount/runtimes
      - src/ricecount/training/champion.py
      - src/ricecount/training/registry.py
    params: [models]
    outs:
      - models/champion: {persist: true}
      - reports/contests.csv: {persist: true, cache: false}

  package:
    cmd: python -m ricecount.pipeline package
    deps: [models/champion, bentofile.yaml, src/ricecount]
    params: [package]
    outs: [models/ricecount.bento]
