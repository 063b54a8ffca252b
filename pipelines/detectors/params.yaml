rows:
  Faster R-CNN: [faster-rcnn]
  SSD: [ssd]
  YOLOv3: [yolov3]
  YOLOv4-Tiny: [yolov4-tiny]
  YOLOv5n: [yolov5n]
  YOLOv5l: [yolov5l]
  YOLOv5x: [yolov5x]
  YOLOv7-Tiny: [yolov7-tiny]
  YOLOv8n: [yolov8n]
  YOLO26n: [yolo26n]
  YOLO-Rice: [yolo-rice]
  yolo-rice-lite: [yolo-rice-lite]

charted: [map50, r2, megabytes, fps]

# YOLO-Rice, Table 5 and Figure 9
paper:
  Faster R-CNN: {precision: 0.71, recall: 0.809, map50: 0.776, parameters: 136689024, megabytes: 108, r2: 0.808, rmse: 4.923}
  SSD: {precision: 0.818, recall: 0.894, map50: 0.93, parameters: 23611734, megabytes: 90.6, r2: 0.849, rmse: 4.363}
  YOLOv4-Tiny: {precision: 0.746, recall: 0.881, map50: 0.867, parameters: 5874116, megabytes: 22.4, r2: 0.815, rmse: 4.828}
  YOLOv5n: {precision: 0.935, recall: 0.912, map50: 0.943, parameters: 2503139, megabytes: 5.05, r2: 0.91, rmse: 3.356}
  YOLOv7-Tiny: {precision: 0.951, recall: 0.935, map50: 0.96, parameters: 6007596, megabytes: 11.7, r2: 0.816, rmse: 4.818}
  YOLOv8n: {precision: 0.936, recall: 0.927, map50: 0.951, parameters: 3009587, megabytes: 6.3, r2: 0.911, rmse: 3.345}
  YOLO-Rice: {precision: 0.935, recall: 0.932, map50: 0.959, parameters: 981778, megabytes: 2.2, r2: 0.925, rmse: 3.075}
