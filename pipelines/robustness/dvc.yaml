stages:
  robustness:
    cmd: python -m ricecount.pipeline.studies robustness
    deps:
      - ../../prepared/test
      - ../../prepared/fingerprints/studies
    params: [model, sizes, sites, charted, paper]
    outs:
      - results.csv: {cache: false}
      - results.png: {cache: false}
