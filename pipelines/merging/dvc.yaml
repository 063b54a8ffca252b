stages:
  merging:
    cmd: python -m ricecount.pipeline.studies merging
    deps:
      - ../../prepared/val
      - ../../prepared/test
      - ../../prepared/fingerprints/studies
    params: [model, side, window, frames, charted]
    outs:
      - results.csv: {cache: false}
      - results.png: {cache: false}
