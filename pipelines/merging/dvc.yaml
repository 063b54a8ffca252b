stages:
  merging:
    cmd: python -m ricecount.pipeline.studies merging
    deps:
      - ../../prepared/val
      - ../../prepared/test
      - ../../src/ricecount/counting
      - ../../src/ricecount/evaluation
      - ../../src/ricecount/runtimes
      - ../../src/ricecount/models
      - ../../src/ricecount/pipeline/studies/merges.py
      - ../../src/ricecount/pipeline/studies/merging.py
    params: [model, side, window, frames, charted]
    outs:
      - results.csv: {cache: false}
      - results.png: {cache: false}
