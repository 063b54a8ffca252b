vars: [sources.yaml]

stages:
  prepare:
    cmd: python make.py prepare
    deps:
      - ${folder}/rice-masks
      - ${folder}/rice-stages
      - ${folder}/wheat
      - CREDIT.txt
      - marks/train.jsonl
      - marks/tune.jsonl
      - marks.py
      - prepare.py
      - tiles.py
      - ../../src/ricecount/datasets/paddy
      - ../../src/ricecount/datasets/simulate.py
    params:
      - sources.yaml: [tiles]
    outs: [prepared]

  train:
    cmd: python make.py train
    deps:
      - prepared
      - ../../src/ricecount/models/wheat
      - ../../src/ricecount/datasets/augment.py
      - ../../src/ricecount/networks
      - ../../src/ricecount/training/batches.py
      - ../../src/ricecount/training/fit.py
      - ../../src/ricecount/training/recipe.py
    params: [augment, train, models]
    outs: [models/trained]

  export:
    cmd: python make.py export
    deps:
      - models/trained
      - prepared
      - ../../src/ricecount/counting
      - ../../src/ricecount/evaluation
      - ../../src/ricecount/runtimes
      - ../../src/ricecount/training/export.py
      - ../../src/ricecount/training/graphs.py
    outs: [models/exported]

  check:
    cmd: python make.py check
    deps:
      - models/exported
      - check.py
      - marks/test.jsonl
      - ../../src/ricecount/counting
    outs:
      - models/candidates
      - reports/overlays
      - results.json: {cache: false}
