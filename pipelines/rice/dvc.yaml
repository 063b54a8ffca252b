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
    foreach:
      draft: ../../src/ricecount/models/wheat
      rice: models/exported/draft
    do:
      cmd: python make.py train ${key}
      deps:
        - ${item}
        - prepared
        - ../../src/ricecount/datasets/augment.py
        - ../../src/ricecount/networks
        - ../../src/ricecount/training
      params: [augment, train, "models.${key}"]
      outs:
        - models/trained/${key}
        - models/exported/${key}

  check:
    cmd: python make.py check
    deps:
      - models/exported/rice
      - check.py
      - marks/test.jsonl
      - ../../src/ricecount/counting
    outs:
      - models/candidates
      - reports/overlays
      - results.json: {cache: false}
