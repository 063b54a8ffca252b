stages:
  detectors:
    cmd: python -m ricecount.pipeline.studies compare
    deps:
      - ../../models/studies/candidates/faster-rcnn
      - ../../models/studies/candidates/ssd
      - ../../models/studies/candidates/yolov3
      - ../../models/studies/candidates/yolov4-tiny
      - ../../models/studies/candidates/yolov5n
      - ../../models/studies/candidates/yolov5l
      - ../../models/studies/candidates/yolov5x
      - ../../models/studies/candidates/yolov7-tiny
      - ../../models/studies/candidates/yolov8n
      - ../../models/studies/candidates/yolo26n
      - ../../models/studies/candidates/yolo-rice
      - ../../models/studies/candidates/yolo-rice-lite
      - ../../prepared/fingerprints/studies
    params: [rows, charted, paper]
    outs:
      - results.csv: {cache: false}
      - results.png: {cache: false}
