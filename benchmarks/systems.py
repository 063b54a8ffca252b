"""The systems under test. Each maps its settings to a function from files to each one's boxes, [N, 4].

A peer's process imports nothing of ricecount. `python -m benchmarks.systems JOB.json` runs a job and prints JSON.
"""

import json
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np


def ricecount(model, device="cpu"):
    import ricecount

    counter = ricecount.load(model, device)
    return lambda files: [result.boxes for result in counter.count_many(files, 1)]  # peers are given the scale too


def sahi(model, size=640, score=0.3, tuned=False, device="cpu", bits=None, **options):
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction

    detector = AutoDetectionModel.from_pretrained(
        "ultralytics", model_path=model, confidence_threshold=score, image_size=size, device=device, task="detect"
    )
    if tuned:
        detector.model.overrides.update(iou=0.5, max_det=3000, quantize=bits)
        overlap = {f"overlap_{side}_ratio": 96 / size for side in ("height", "width")}
        options |= {"perform_standard_pred": False, **overlap}

    def count(image):
        found = get_sliced_prediction(image, detector, size, size, verbose=0, **options).object_prediction_list
        return [each.bbox.to_xyxy() for each in found]

    return _decoding_ahead(count, "RGB") if tuned else lambda files: list(map(count, files))


def supervision(model, size=(640, 640), score=0.25, tuned=False, batch_size=1, windowed=False, **options):
    import cv2
    import supervision as sv
    from ultralytics import YOLO

    settings = {"iou": 0.5, "max_det": 3000, "imgsz": size[::-1]} if tuned else {}
    idle = [YOLO(model, task="detect") for _ in range(options.get("thread_workers", 1))]  # they are not thread-safe

    def detect(slices):
        detector, slices = idle.pop(), slices[..., ::-1] if windowed else slices  # a raster's windows come as RGB
        found = [sv.Detections.from_ultralytics(r) for r in detector(slices, conf=score, verbose=False, **settings)]
        idle.append(detector)
        return found if batch_size > 1 else found[0]

    slicer = sv.InferenceSlicer(detect, tuple(size), batch_size=batch_size, **options)
    if windowed:
        return _reading_windows(slicer)
    if tuned:
        return _decoding_ahead(lambda image: slicer(image).xyxy, "BGR")
    return lambda files: [slicer(cv2.imread(file)).xyxy for file in files]


def supervision_on_openvino(model, size, score, windowed=False, **options):
    """Beyond settings: the user drops Ultralytics, and writes the inference callback against OpenVINO."""
    import cv2
    import openvino as ov
    import supervision as sv

    core, mine = ov.Core(), threading.local()
    graph = core.read_model(next(Path(model).glob("*.xml")))
    graph.reshape([1, 3, size[1], size[0]])
    steps = ov.preprocess.PrePostProcessor(graph)
    steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
    steps.input().preprocess().convert_element_type(ov.Type.f32).scale(255)
    steps.input().model().set_layout(ov.Layout("NCHW"))
    compiled = core.compile_model(steps.build(), "CPU", {"NUM_STREAMS": options["thread_workers"]})

    def detect(pixels):
        if not hasattr(mine, "request"):
            mine.request = compiled.create_infer_request()
        padded = mine.request.get_input_tensor().data[0]
        if pixels.shape != padded.shape:
            padded[:] = 114
        padded[: pixels.shape[0], : pixels.shape[1]] = pixels
        rows = mine.request.infer(share_outputs=True)[0][0]
        rows = rows[:, rows[4] > score].T
        corner, extent = rows[:, :2] - rows[:, 2:4] / 2, rows[:, 2:4]
        kept = np.array(cv2.dnn.NMSBoxes(np.hstack([corner, extent]), rows[:, 4], score, 0.5), int)
        return sv.Detections(np.hstack([corner, corner + extent])[kept], None, rows[kept, 4], np.zeros_like(kept))

    slicer = sv.InferenceSlicer(detect, tuple(size), **options)
    return _reading_windows(slicer) if windowed else _decoding_ahead(lambda image: slicer(image).xyxy, "RGB")


def _reading_windows(slicer):
    """GDAL's cache holds a row of windows, and its decoders may use every core."""
    import rasterio

    def count(file):
        with rasterio.Env(GDAL_CACHEMAX=2**28), rasterio.open(file, num_threads="all_cpus") as raster:
            return slicer(raster).xyxy

    return lambda files: list(map(count, files))


def _decoding_ahead(count, colours):
    """Tuned peers get the fastest decoder, and the next frame is decoded while this one is counted."""
    import simplejpeg

    def count_all(files):
        with ThreadPoolExecutor(1) as pool:

            def start(file):
                return pool.submit(lambda: simplejpeg.decode_jpeg(Path(file).read_bytes(), colours))

            found, upcoming = [], start(files[0])
            for following in [*files[1:], None]:
                image, upcoming = upcoming.result(), following and start(following)
                found.append(count(image))
            return found

    return count_all


def run_job(job):
    """Each setting is warmed up on the first file of each input, and then timed on it."""
    for settings in job["settings"]:
        count = globals()[job["system"]](**settings)
        for files in job["inputs"]:
            seconds = []
            if job["repeats"]:
                count(files[:1])
            for _ in range(max(job["repeats"] if len(files) == 1 else 1, 1)):
                start = time.perf_counter()
                found = count(files)
                seconds.append((time.perf_counter() - start) / len(files))
            yield {"seconds": float(np.median(seconds)), "boxes": [np.asarray(boxes).tolist() for boxes in found]}


if __name__ == "__main__":
    print(json.dumps(list(run_job(json.loads(Path(sys.argv[1]).read_text())))))
