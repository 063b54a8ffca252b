stages:
  robustness:
    cmd: python -m ricecount.pipeline.studies robustness
    deps:
      - ../../prepared/test
      - ../../src/ricecount/counting
      - ../../src/ricecount/evaluation
      - ../../src/ricecount/runtimes
      - ../../src/ricecount/models
      - ../../src/ricecount/pipeline/studies/robustness.py
    params: [model, sizes, sites, charted, paper]
    outs:
      - results.csv: {cache: false}
      - results.png: {cache: false}
