stages:
  devices:
    cmd: python -m ricecount.pipeline.studies devices
    deps:
      - ../../prepared/fingerprints/studies
    params: [timed, charted]
    outs:
      - results.csv: {cache: false}
      - results.png: {cache: false}
