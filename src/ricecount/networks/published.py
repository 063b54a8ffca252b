"""YOLOs that Ultralytics defines, with their heads' raw maps as the output."""

from torch import Tensor, nn
from ultralytics.nn.tasks import DetectionModel, yaml_model_load

from ricecount.networks.contract import Detector, Level, start_rare


class PublishedYolo(Detector):
    def __init__(self, name: str) -> None:
        super().__init__()
        model = DetectionModel(yaml_model_load(f"{name}.yaml") | {"nc": 1}, verbose=False)
        *layers, head = model.model
        self.layers, self.scores, self.boxes = nn.ModuleList(layers), head.cv3, head.cv2
        self.strides, self.bins = tuple(int(stride) for stride in head.stride), head.reg_max
        self.sources = [layer.f for layer in layers]  # the earlier layers that each reads
        self.tapped, self.backbone_depth = head.f, len(model.yaml["backbone"])
        for score, stride in zip(self.scores, self.strides, strict=True):
            start_rare(score[-1], stride)

    def backbone(self) -> list[nn.Module]:
        return list(self.layers)[: self.backbone_depth]

    def forward(self, images: Tensor) -> list[Level]:
        maps: list[Tensor] = []
        for layer, sources in zip(self.layers, self.sources, strict=True):
            maps.append(layer([maps[i] for i in sources] if isinstance(sources, list) else (maps or [images])[sources]))
        return [
            (score(maps[i]), box(maps[i])) for i, score, box in zip(self.tapped, self.scores, self.boxes, strict=True)
        ]
