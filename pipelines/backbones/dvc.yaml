stages:
  backbones:
    cmd: python -m ricecount.pipeline.studies compare
    deps:
      - ../../models/studies/candidates/yolov8n
      - ../../models/studies/candidates/fasternet
      - ../../models/studies/candidates/mobilenetv3
      - ../../models/studies/candidates/ghostnet
      - ../../models/studies/candidates/shufflenet
      - ../../prepared/fingerprints/studies
    params: [rows, charted, paper]
    outs:
      - results.csv: {cache: false}
      - results.png: {cache: false}
