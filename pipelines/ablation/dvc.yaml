stages:
  ablation:
    cmd: python -m ricecount.pipeline.studies compare
    deps:
      - ../../models/studies/candidates/yolov8n
      - ../../models/studies/candidates/yolov8n-seed1
      - ../../models/studies/candidates/fasternet
      - ../../models/studies/candidates/fasternet-seed1
      - ../../models/studies/candidates/two-heads
      - ../../models/studies/candidates/two-heads-seed1
      - ../../models/studies/candidates/nam
      - ../../models/studies/candidates/nam-seed1
      - ../../models/studies/candidates/yolo-rice
      - ../../models/studies/candidates/yolo-rice-seed1
      - ../../prepared/fingerprints/studies
    params: [rows, charted, paper]
    outs:
      - results.csv: {cache: false}
      - results.png: {cache: false}
