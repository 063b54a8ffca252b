"""Our trained YOLOv8n as the peers load it: an Ultralytics checkpoint, and Ultralytics' own OpenVINO INT8 export."""

import shutil
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn

from ricecount.bundle import WEIGHTS
from ricecount.networks.catalogue import build_network
from ricecount.offline import CACHE
from ricecount.runtimes.decode import decode_maps
from ricecount.training.export import CALIBRATION_TILES


def write_peer_models(bundle: Path, tiles: Path, folder: Path) -> None:
    from ultralytics import YOLO

    # Ultralytics writes caches beside the data, and fetches a font unless one is there.
    for kind in ("images", "labels"):
        (folder / "calibration" / kind).mkdir(parents=True, exist_ok=True)
        for path in sorted((tiles / kind).iterdir())[:CALIBRATION_TILES]:
            shutil.copyfile(path, folder / "calibration" / kind / path.name)
    (CACHE / "Ultralytics" / "Arial.ttf").touch()
    (folder / "data.yaml").write_text(f"path: {folder / 'calibration'}\ntrain: images\nval: images\nnames: [head]\n")
    YOLO(write_checkpoint(bundle, folder)).export(
        format="openvino", quantize=8, dynamic=True, data=folder / "data.yaml"
    )


def write_checkpoint(bundle: Path, folder: Path) -> Path:
    torch.save({"model": as_ultralytics(bundle), "train_args": {"task": "detect", "imgsz": 640}}, folder / "yolov8n.pt")
    return folder / "yolov8n.pt"


def as_ultralytics(bundle: Path) -> nn.Module:
    from ultralytics.nn.tasks import DetectionModel

    ours = build_network("yolov8n", {}).eval()
    ours.load_state_dict(load_file(bundle / WEIGHTS))
    theirs = DetectionModel("yolov8n.yaml", nc=1, verbose=False).eval()
    in_their_order = [
        *(ours.stages, ours.pool, ours.top_down_p4, ours.top_down_p3),
        *(ours.reduce[0], ours.bottom_up[0], ours.reduce[1], ours.bottom_up[1]),
        *(head.box for head in ours.heads),
        *(head.score for head in ours.heads),
    ]
    sources, targets = (
        [module for module in network.modules() if isinstance(module, nn.Conv2d | nn.BatchNorm2d)]
        for network in (nn.ModuleList(in_their_order), theirs)
    )
    for source, target in zip(sources, targets[:-1], strict=True):  # their last one only decodes boxes
        target.load_state_dict(source.state_dict())
        if isinstance(source, nn.BatchNorm2d):
            target.eps = source.eps
    theirs.model[9].cv1.act = ours.pool.cv1.act

    with torch.no_grad():
        image = torch.rand(1, 3, 128, 128)
        maps = [maps[0].permute(1, 2, 0) for level in ours(image) for maps in level]
        torch.testing.assert_close(
            decode_maps(torch, maps, 128, 1e-30)[1], theirs(image)[0][0, 4], atol=1e-4, rtol=1e-3
        )
    return theirs


if __name__ == "__main__":
    write_peer_models(*map(Path, sys.argv[1:]))
