vars: [sources.yaml]

stages:
  simulate:
    cmd: python make.py simulate
    deps: [tiles.py, ../../src/ricecount/datasets/paddy, ../../src/ricecount/datasets/simulate.py]
    params:
      - sources.yaml: [simulated_tiles]
    outs: [prepared/simulated]

  prepare-teacher:
    cmd: python make.py prepare teacher
    deps:
      - ${folder}
      - backgrounds.py
      - marks
      - marks.py
      - prepare.py
      - prepared/simulated
      - tiles.py
    params:
      - sources.yaml: [held_out, lengths, wheat_photos, tiles.teacher]
    outs: [prepared/teacher]

  train-teacher:
    cmd: python make.py train teacher
    deps: [prepared/teacher, ../../src/ricecount/networks, ../../src/ricecount/training]
    params: [augment, train, models.teacher]
    outs: [models/trained/teacher]

  label:
    cmd: python make.py label
    deps: [models/trained/teacher, teach.py, ../../src/ricecount/training/teaching.py]
    outs:
      - labels/teacher.jsonl: {cache: false}

  outline:
    cmd: python make.py outline
    deps:
      - ${folder}
      - labels/teacher.jsonl
      - outlines.py
    outs: [prepared/outlined]

  prepare:
    foreach: [held-out, all]
    do:
      cmd: python make.py prepare ${item}
      deps:
        - ${folder}
        - backgrounds.py
        - labels/teacher.jsonl
        - marks
        - pasting.py
        - prepare.py
        - prepared/outlined
        - prepared/simulated
        - teach.py
        - tiles.py
      params:
        - sources.yaml: [held_out, lengths, wheat_photos, "tiles.${item}"]
      outs:
        - prepared/${item}

  train:
    foreach:
      held-out-rice: {tiles: held-out, start: start/rice}
      held-out-yolo-rice: {tiles: held-out, start: start/yolo-rice}
      rice: {tiles: all, start: models/exported/held-out-rice}
      yolo-rice: {tiles: all, start: models/exported/held-out-yolo-rice}
    do:
      cmd: python make.py train ${key}
      deps:
        - ${item.start}
        - prepared/${item.tiles}
        - ../../src/ricecount/datasets/augment.py
        - ../../src/ricecount/networks
        - ../../src/ricecount/training
      params: [augment, train, "models.${key}"]
      outs:
        - models/trained/${key}
        - models/exported/${key}

  check:
    foreach: [rice, yolo-rice]
    do:
      cmd: python make.py check ${item}
      deps:
        - models/exported/held-out-${item}
        - accuracy.py
        - check.py
        - steadiness.py
        - ../../src/ricecount/counting
      params:
        - sources.yaml: ["thresholds.${item}"]
      outs:
        - reports/overlays/${item}
      metrics:
        - results/${item}.json: {cache: false}

  package:
    foreach: [rice, yolo-rice]
    do:
      cmd: python make.py package ${item}
      deps:
        - CREDIT.txt
        - models/exported/${item}
        - results/${item}.json
      params:
        - sources.yaml: ["thresholds.${item}"]
      outs:
        - models/candidates/${item}
