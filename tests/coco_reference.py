"""Average precision by pycocotools, without its cap on boxes."""

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def coco_precisions(outcomes):
    """[IoU levels, recall levels]."""
    reference = COCOeval(coco_of([o.truth for o in outcomes]), coco_of([o.ranked for o in outcomes]), "bbox")
    reference.params.maxDets, reference.params.areaRng = [10**6], [[0, 1e10]]
    reference.evaluate()
    reference.accumulate()
    return reference.eval["precision"][:, :, 0, 0, 0]


def coco_of(per_image):
    coco = COCO()
    shapes = [
        {"image_id": image, "category_id": 1, "iscrowd": 0, "bbox": [*box[:2], *size], "area": 1, "score": score}
        for image, found in enumerate(per_image)
        for box, size, score in zip(found.boxes.tolist(), found.sizes.tolist(), found.scores.tolist(), strict=True)
    ]
    coco.dataset = {
        "images": [{"id": image} for image in range(len(per_image))],
        "categories": [{"id": 1}],
        "annotations": [shape | {"id": number} for number, shape in enumerate(shapes, 1)],
    }
    coco.createIndex()
    return coco
