rows:
  YOLOv8n: [yolov8n, yolov8n-seed1]
  with FasterNet: [fasternet, fasternet-seed1]
  and two heads: [two-heads, two-heads-seed1]
  and NAM: [nam, nam-seed1]
  and MPDIoU: [yolo-rice, yolo-rice-seed1]

charted: [map50, rmse, parameters, fps]

# YOLO-Rice, Table 4
paper:
  YOLOv8n: {precision: 0.936, recall: 0.927, map50: 0.951, parameters: 3009587, megabytes: 6.3}
  with FasterNet: {precision: 0.924, recall: 0.91, map50: 0.939, parameters: 1962643, megabytes: 4.2}
  and two heads: {precision: 0.923, recall: 0.921, map50: 0.943, parameters: 981650, megabytes: 2.2}
  and NAM: {precision: 0.927, recall: 0.926, map50: 0.952, parameters: 981778, megabytes: 2.2}
  and MPDIoU: {precision: 0.935, recall: 0.932, map50: 0.959, parameters: 981778, megabytes: 2.2}
