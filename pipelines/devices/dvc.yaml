stages:
  devices:
    cmd: python -m ricecount.pipeline.studies devices
    deps:
      - ../../src/ricecount/counting
      - ../../src/ricecount/evaluation
      - ../../src/ricecount/runtimes
      - ../../src/ricecount/models
      - ../../src/ricecount/pipeline/studies/devices.py
    params: [timed, charted]
    outs:
      - results.csv: {cache: false}
      - results.png: {cache: false}
