rows:
  YOLOv8n: [yolov8n]
  FasterNet: [fasternet]
  MobileNetV3: [mobilenetv3]
  GhostNet: [ghostnet]
  ShuffleNet: [shufflenet]

charted: [map50, rmse, parameters, fps]

# YOLO-Rice, Table 3
paper:
  YOLOv8n: {precision: 0.936, recall: 0.927, map50: 0.951, parameters: 3009587, megabytes: 6.3}
  FasterNet: {precision: 0.924, recall: 0.91, map50: 0.939, parameters: 1962643, megabytes: 4.2}
  MobileNetV3: {precision: 0.927, recall: 0.887, map50: 0.922, parameters: 2642913, megabytes: 5.3}
  GhostNet: {precision: 0.925, recall: 0.893, map50: 0.928, parameters: 1719156, megabytes: 3.6}
  ShuffleNet: {precision: 0.916, recall: 0.864, map50: 0.911, parameters: 1712147, megabytes: 3.5}
