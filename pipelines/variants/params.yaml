# The models that the ablation, backbones and detectors studies share. Each is trained once, from scratch.

budget: {steps: 1000, box_loss: ciou} # takes any key of `train`
train_large: false # true where there is a GPU; otherwise the large ones report only size and speed

variants:
  yolov8n: {network: yolov8n}
  yolov8n-seed1: {network: yolov8n, train: {seed: 1}}
  fasternet: {network: yolo-rice, options: {heads: 3, attention: none}}
  fasternet-seed1: {network: yolo-rice, options: {heads: 3, attention: none}, train: {seed: 1}}
  two-heads: {network: yolo-rice, options: {attention: none}}
  two-heads-seed1: {network: yolo-rice, options: {attention: none}, train: {seed: 1}}
  nam: {network: yolo-rice}
  nam-seed1: {network: yolo-rice, train: {seed: 1}}
  yolo-rice: {network: yolo-rice, train: {box_loss: mpdiou}}
  yolo-rice-seed1: {network: yolo-rice, train: {box_loss: mpdiou, seed: 1}}
  mobilenetv3: {network: yolo-rice, options: {backbone: mobilenetv3, heads: 3, attention: none}}
  ghostnet: {network: yolo-rice, options: {backbone: ghostnet, heads: 3, attention: none}}
  shufflenet: {network: yolo-rice, options: {backbone: shufflenet, heads: 3, attention: none}}
  yolo-rice-lite: {network: yolo-rice-lite, train: {box_loss: mpdiou}}
  yolov4-tiny: {network: yolov4-tiny}
  yolov7-tiny: {network: yolov7-tiny}
  yolov5n: {network: yolov5n}
  yolo26n: {network: yolo26n}
  faster-rcnn: {network: faster-rcnn, large: true}
  ssd: {network: ssd, large: true}
  yolov3: {network: yolov3, large: true}
  yolov5l: {network: yolov5l, large: true}
  yolov5x: {network: yolov5x, large: true}
