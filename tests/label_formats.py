"""Writes labelled photos as each tool does. `photos` maps a stem to JPEG bytes, (width, height) and boxes in pixels."""

import json
from urllib.parse import quote


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def corners(x1, y1, x2, y2):
    return [(x1, y1), (x2, y1), (x2, y2), (x1, y2)]


def diamond(x1, y1, x2, y2):
    x, y = (x1 + x2) / 2, (y1 + y2) / 2
    return [(x, y1), (x2, y), (x, y2), (x1, y), ((x + x1) / 2, (y + y1) / 2)]


def yolo_text(size, boxes, shape=None, category=0):
    def points(x1, y1, x2, y2):
        return shape(x1, y1, x2, y2) if shape else [((x1 + x2) / 2, (y1 + y2) / 2), (x2 - x1, y2 - y1)]

    rows = [" ".join(f"{x / size[0]:.6f} {y / size[1]:.6f}" for x, y in points(*box)) for box in boxes]
    return "".join(f"{category} {row}\n" for row in rows)


def labelimg(root, photos):
    write(root / "classes.txt", "dog\ncat\npanicle\n")
    for stem, (data, size, boxes) in photos.items():
        write(root / f"{stem}.JPG", data)
        write(root / f"{stem}.txt", yolo_text(size, boxes, category=2))


def yolo(root, photos, shape=None, restyle=lambda text: text):
    write(root / "README.txt", "About these photos")
    for stem, (data, size, boxes) in photos.items():
        write(root / f"images/{stem}.jpg", data)
        write(root / f"labels/{stem}.txt", restyle(yolo_text(size, boxes, shape)))


def yolo_polygons(root, photos):
    yolo(root, photos, diamond)


def yolo_rotated(root, photos):
    yolo(root, photos, corners)


def yolo_from_a_spreadsheet(root, photos):
    yolo(
        root, photos, None, lambda text: "\ufeff" + text.replace(" ", ";\t").replace(".", ",").replace("\n", "\r\n\r\n")
    )


def voc(root, photos):
    for stem, (data, (width, height), boxes) in photos.items():
        shapes = "".join(
            f"<object><name>tip</name><bndbox><xmin>{x1:.0f}</xmin><ymin>{y1:.0f}</ymin><xmax>{x2:.0f}</xmax>"
            f"<ymax>{y2:.0f}</ymax></bndbox></object>"
            for x1, y1, x2, y2 in boxes
        )
        size = f"<size><width>{width}</width><height>{height}</height></size>"
        write(root / f"JPEGImages/{stem}.jpg", data)
        write(root / f"Annotations/{stem}.xml", f"<annotation><filename>old.jpg</filename>{size}{shapes}</annotation>")


def coco(root, photos, folder="train2017", file="annotations/instances_train2017.json"):
    images, shapes = [], []
    for number, (stem, (data, (width, height), boxes)) in enumerate(photos.items()):
        write(root / f"{folder}/{stem}.jpg", data)
        images.append({"id": number, "file_name": f"{stem}.jpg", "width": width, "height": height})
        shapes += [
            {"image_id": number, "category_id": 1, "bbox": [x1, y1, x2 - x1, y2 - y1]} for x1, y1, x2, y2 in boxes
        ]
    categories = [{"id": 0, "name": "rice"}, {"id": 1, "name": "panicle"}]
    write(root / file, json.dumps({"images": images, "annotations": shapes, "categories": categories}))


def labelme(root, photos):
    for stem, (data, (width, height), boxes) in photos.items():
        shapes = [
            {"label": "panicle", "shape_type": "polygon", "points": diamond(*box), "group_id": None}
            if number % 2
            else {"label": "panicle", "shape_type": "rectangle", "points": [box[2:], box[:2]]}
            for number, box in enumerate(boxes)
        ]
        write(root / f"{stem}.jpg", data)
        write(root / f"{stem}.json", json.dumps({"shapes": shapes, "imageWidth": width, "imageHeight": height}))


def cvat(root, photos):
    def shape(number, x1, y1, x2, y2):
        x, y, across, down = (x1 + x2) / 2, (y1 + y2) / 2, (x2 - x1) / 2, (y2 - y1) / 2
        return [
            f'<box label="panicle" xtl="{x1}" ytl="{y1}" xbr="{x2}" ybr="{y2}"/>',
            f'<box label="panicle" xtl="{x - down}" ytl="{y - across}" xbr="{x + down}" ybr="{y + across}" '
            'rotation="90"/>',
            f'<ellipse label="panicle" cx="{x}" cy="{y}" rx="{across}" ry="{down}"/>',
            f'<polygon label="panicle" points="{";".join(f"{x},{y}" for x, y in diamond(x1, y1, x2, y2))}"/>',
        ][number % 4]

    entries = ""
    for stem, (data, (width, height), boxes) in photos.items():
        write(root / f"images/{stem}.jpg", data)
        shapes = "".join(shape(number, *box) for number, box in enumerate(boxes))
        entries += f'<image name="{stem}.jpg" width="{width}" height="{height}">{shapes}</image>'
    write(root / "annotations.xml", f"<annotations><version>1.1</version>{entries}</annotations>")


def label_studio(root, photos):
    def result(number, size, x1, y1, x2, y2):
        def percent(**pairs):
            return {key: 100 * value / size[key in ("y", "height", "radiusY")] for key, value in pairs.items()}

        corners = [[100 * x / size[0], 100 * y / size[1]] for x, y in diamond(x1, y1, x2, y2)]
        kind, value = [
            ("rectangle", percent(x=x1, y=y1, width=x2 - x1, height=y2 - y1)),
            ("rectangle", percent(x=x2, y=y1, width=y2 - y1, height=x2 - x1) | {"rotation": 90}),
            ("ellipse", percent(x=(x1 + x2) / 2, y=(y1 + y2) / 2, radiusX=(x2 - x1) / 2, radiusY=(y2 - y1) / 2)),
            ("polygon", {"points": corners}),
        ][number % 4]
        sized = {"original_width": size[0], "original_height": size[1]}
        return {"type": f"{kind}labels", "value": value | {f"{kind}labels": ["panicle"]}, **sized}

    tasks = []
    for stem, (data, size, boxes) in photos.items():
        write(root / f"{stem}.jpg", data)
        results = [result(number, size, *box) for number, box in enumerate(boxes)]
        annotations = [{"was_cancelled": True, "result": []}, {"result": results}]
        url = f"/data/upload/1/3fa91c02-{quote(stem.replace(' ', '_'))}.jpg"
        tasks.append({"data": {"image": url}, "annotations": annotations})
    write(root / "project-1.json", json.dumps(tasks))


def roboflow(root, photos):
    write(root / "data.yaml", "nc: 1\nnames: ['rice-panicle']\n")
    for number, (stem, photo) in enumerate(photos.items()):
        yolo(root / ("train", "valid", "test")[number % 3], {f"{stem}_jpg.rf.{number:032x}": photo})


WRITERS = [
    labelimg,
    yolo,
    yolo_polygons,
    yolo_rotated,
    yolo_from_a_spreadsheet,
    voc,
    coco,
    labelme,
    cvat,
    label_studio,
    roboflow,
]
