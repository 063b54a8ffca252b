"""The backbones of YOLO-Rice's Table 3. Each gives three stages that end at strides 8, 16 and 32, and their widths."""

from timm import create_model
from timm.models.fasternet import FasterNet
from torch import nn
from torchvision.models import shufflenet_v2_x0_5
from ultralytics.nn.modules import C2f, Conv

Stages = tuple[nn.ModuleList, tuple[int, int, int]]


def fasternet() -> Stages:
    net = FasterNet(embed_dim=16, depths=(2, 2, 2, 2), drop_path_rate=0.0)
    p2, p3, p4, p5 = net.stages
    return nn.ModuleList([nn.Sequential(net.patch_embed, p2, p3), p4, p5]), (32, 64, 128)


def yolov8n() -> Stages:
    def stage(width: int, depth: int) -> nn.Sequential:
        return nn.Sequential(Conv(width // 2, width, 3, 2), C2f(width, width, depth, shortcut=True))

    p3 = nn.Sequential(Conv(3, 16, 3, 2), stage(32, 1), stage(64, 2))
    return nn.ModuleList([p3, stage(128, 2), stage(256, 1)]), (64, 128, 256)


def mobilenetv3() -> Stages:
    net = create_model("mobilenetv3_small_100")
    p3 = nn.Sequential(net.conv_stem, net.bn1, net.blocks[:2])
    return nn.ModuleList([p3, net.blocks[2:4], net.blocks[4]]), (24, 48, 96)


def ghostnet() -> Stages:
    net = create_model("ghostnet_050")
    p3 = nn.Sequential(net.conv_stem, net.bn1, net.act1, net.blocks[:5])
    return nn.ModuleList([p3, net.blocks[5:7], net.blocks[7:9]]), (20, 56, 80)


def shufflenet() -> Stages:
    net = shufflenet_v2_x0_5()
    return nn.ModuleList([nn.Sequential(net.conv1, net.maxpool, net.stage2), net.stage3, net.stage4]), (48, 96, 192)


BACKBONES = {build.__name__: build for build in (fasternet, yolov8n, mobilenetv3, ghostnet, shufflenet)}
