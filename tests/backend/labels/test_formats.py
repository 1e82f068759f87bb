"""The same two objects, as each labelling tool saves them, on a 200 by 100 px picture."""

import json

import numpy as np
import pytest
from PIL import Image
from planesight.backend.labels.dataset import read_labels
from planesight.backend.protocol import PlaneSightError

PLANE = [[20, 10], [60, 40]]
DIAMOND = [[40, 10], [60, 25], [40, 40], [20, 25]]
YOLO = "1 0.2 0.25 0.2 0.3\n0 0.8 0.8 0.1 0.1\n"
DOTA = "20 10 60 10 60 40 20 40 plane 0\n150 75 170 75 170 85 150 85 small-vehicle 0\n"
BNDBOX = "<bndbox><xmin>20</xmin><ymin>10.0</ymin><xmax>60</xmax><ymax>40</ymax></bndbox>"


def coco(*labels, image=(), names=("ship", "Airplane")):
    document = {
        "images": [{"id": 7, "file_name": "a.png", "width": 200, "height": 100, **dict(image)}],
        "annotations": [
            {"id": n, "image_id": 7, "category_id": 1, "bbox": [20, 10, 40, 30], **label}
            for n, label in enumerate(labels)
        ],
        "categories": [{"id": n, "name": name} for n, name in enumerate(names)],
    }
    return json.dumps(document).replace('{"id"', '\n{"id"')


def voc(inside=BNDBOX, width=200):
    size = f"<size><width>{width}</width><height>100</height></size>"
    return f"<annotation>{size}\n<object><name>aeroplane</name>{inside}</object></annotation>"


@pytest.fixture
def read(tmp_path):
    def read(files, images=("a.png",), imagery="", labels=None, **options):
        for name in (*images, *files):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        for name in images:
            Image.new("RGB", (200, 100), "grey").save(tmp_path / name)
        for name, text in files.items():
            (tmp_path / name).write_bytes(text.encode())
        return read_labels([tmp_path / imagery], labels and tmp_path / labels, **options)

    return read


def only_aircraft(dataset):
    (image,) = dataset.images
    (aircraft,) = image.aircraft
    return aircraft


@pytest.mark.parametrize(
    "files",
    [
        {"labels.json": coco({}, {"category_id": 0})},
        {"labels.json": "\ufeff" + coco({"bbox": ["20", "10", "40.0", "30"], "segmentation": []})},
        {"result.json": coco({}, image={"file_name": "C:\\data\\images\\A.PNG"})},
        {"labels.json": coco({"segmentation": {"counts": "abc", "size": [100, 200]}})},
        {"labels.json": coco({"bbox": [], "segmentation": [[20, 10, 60, 10, 60, 40, 20, 40]]})},
        {"a.txt": YOLO, "classes.txt": "car\r\nplane\r\n"},
        {"a.txt": YOLO, "data.yaml": "nc: 2\nnames: ['car', 'plane']"},
        {"a.txt": YOLO, "data.yaml": "names:\n  0: jet bridge\n  1: business_jet"},
        {"a.txt": "\ufeff0\t0.2\t0.25\t0.2\t0.3\t0.93\r\n\r\n"},
        {"a.txt": "imagesource:GoogleEarth\r\ngsd:null\r\n" + DOTA},
        {"a.txt": DOTA + "5 5 5 5 5 5 5 5 ship 0"},
        {"a.txt": DOTA.replace(" 0\n", "\n"), "._a.txt": "\0\5"},
        {"a.xml": voc(), "log.json": "{}\n{}", "a.png.aux.xml": "<PAMDataset/>"},
        {"a.xml": voc(f"<part>{BNDBOX.replace('20', '5')}</part>{BNDBOX}", width=0)},
    ],
)
def test_every_format_gives_the_same_upright_box(read, files):
    aircraft = only_aircraft(read(files))
    np.testing.assert_allclose(aircraft.box_px, PLANE)
    assert aircraft.corners_px is aircraft.outline_px is None


@pytest.mark.parametrize(
    "files",
    [
        {"labels.json": coco({"corners": np.ravel(DIAMOND).tolist()})},
        {"a.txt": "40 10 60 25 40 40 20 25 plane 0"},
        {"a.txt": "0 0.2 0.1 0.3 0.25 0.2 0.4 0.1 0.25"},
    ],
)
def test_oriented_corners_are_kept_in_order(read, files):
    aircraft = only_aircraft(read(files))
    np.testing.assert_allclose(aircraft.corners_px, DIAMOND)
    np.testing.assert_allclose(aircraft.box_px, PLANE)


@pytest.mark.parametrize(
    "files",
    [
        {"labels.json": coco({"attributes": {"occluded": False, "rotation": 90.0}})},
        {
            "a.xml": voc(
                f"{BNDBOX}<attributes><attribute><name>rotation</name><value>90.0</value>"
                "</attribute></attributes>"
            )
        },
        {
            "a.xml": voc(
                "<robndbox><cx>40</cx><cy>25</cy><w>40</w><h>30</h><angle>1.570796</angle></robndbox>"
            )
        },
    ],
)
def test_a_box_with_an_angle_is_turned_clockwise(read, files):
    corners = only_aircraft(read(files)).corners_px
    np.testing.assert_allclose(corners, [(55, 5), (55, 45), (25, 45), (25, 5)], atol=1e-3)


@pytest.mark.parametrize(
    "files",
    [
        {"labels.json": coco({"segmentation": [[40, 10, 60, 40, 20, 40]]})},
        {"a.txt": "0 0.2 0.1 0.3 0.4 0.1 0.4"},
    ],
)
def test_outlines_are_kept(read, files):
    outline = only_aircraft(read(files)).outline_px
    np.testing.assert_allclose(outline, [(40, 10), (60, 40), (20, 40)])


@pytest.mark.parametrize(
    "files",
    [{"labels.json": coco({}, image={"gsd_m": 0.25})}, {"a.txt": "gsd:0.25\n" + DOTA}],
)
def test_the_ground_pixel_size_is_kept(read, files):
    assert read(files).images[0].gsd_m == 0.25


@pytest.mark.parametrize(
    "files",
    [
        {"labels.json": coco({"iscrowd": 1})},
        {"a.txt": DOTA.replace("plane 0", "plane 1")},
        {"a.xml": voc(f"<difficult>1</difficult>{BNDBOX}")},
    ],
)
def test_crowds_and_difficult_labels_are_doubtful(read, files):
    assert only_aircraft(read(files)).doubtful


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"l.json": coco({}, {"bbox": [1, 2, 3]})},
            r"l.json, line 4 \(annotation 1\): an x has no",
        ),
        ({"l.json": coco({"bbox": [1, 2, 0, 4]})}, r"line 3 .*: the box has no width"),
        ({"l.json": coco({"image_id": 8})}, r"line 3 .*: its image_id 8 is not in the file"),
        ({"l.json": coco({})[:-9]}, r"l.json, line 5: Unterminated"),
        ({"l.json": coco({}, image={"width": 400})}, r"l.json: .*400 × 100.*200 × 100"),
        ({"a.txt": YOLO + "0 0,2 0,2 0,1 0,1"}, r"a.txt, line 3: '0,2' is not a number"),
        ({"a.txt": "0 40 25 40 30"}, r"a.txt, line 1: YOLO positions are shares"),
        ({"a.txt": "0 0.2 nan 0.1 0.1"}, r"a.txt, line 1: 'nan' is not a number"),
        ({"a.txt": YOLO, "classes.txt": "plane"}, r"a.txt, line 1: class 1 is not among"),
        ({"a.txt": DOTA + "1 2 3 4 plane 0"}, r"a.txt, line 3: expected eight numbers"),
        ({"a.txt": "220 10 260 10 260 40 220 40 plane"}, r"a.txt, line 1: .*outside"),
        ({"a.xml": voc("")}, r"a.xml, line 2: 'bndbox/xmin' is missing"),
        ({"a.xml": voc("<bndbox>")}, r"a.xml, line 2: mismatched tag"),
        ({"a.txt": YOLO}, r"cannot tell which classes are aircraft among 0, 1"),
        ({"a.txt": DOTA.splitlines()[1]}, r"cannot tell .* among small-vehicle"),
        ({"a.txt": DOTA, "a.xml": voc()}, r"a.png: labelled in both"),
        ({"b.txt": DOTA}, r"no labels"),
    ],
)
def test_a_bad_label_names_its_file_and_line(read, files, message):
    with pytest.raises(PlaneSightError, match=message):
        read(files)


@pytest.mark.parametrize(("classes", "count"), [(["a3*"], 2), (["A320", "B737"], 2), (["*"], 3)])
def test_classes_can_be_named(read, classes, count):
    text = coco(*({"category_id": n} for n in range(3)), names=("A320", "A350", "B737"))
    assert len(read({"l.json": text}, classes=classes).images[0].aircraft) == count


def test_roboflows_parent_class_is_not_taken_for_the_aircraft(read):
    document = json.loads(coco({}, names=("my-planes", "avion")))
    document["categories"][1]["supercategory"] = "my-planes"
    assert only_aircraft(read({"_annotations.coco.json": json.dumps(document)})).kind == "avion"


def test_yolos_layout_pairs_namesakes_by_folder_and_keeps_background_images(read):
    files = {
        "labels/train/1.txt": "1 0.5 0.5 0.1 0.1",
        "labels/val/1.txt": YOLO,
        "data.yaml": "names: [car, plane]",
    }
    images = ("images/train/1.png", "images/val/1.png", "images/val/2.png")
    labelled, background = read(files, images, imagery="images/val").images
    np.testing.assert_allclose([each.box_px for each in labelled.aircraft], [PLANE])
    assert (background.path.name, background.aircraft) == ("2.png", [])


def test_an_image_that_nobody_labelled_is_left_out_and_said_so(read):
    dataset = read({"Annotations/a.xml": voc()}, images=("JPEGImages/a.png", "JPEGImages/b.png"))
    assert [image.path.name for image in dataset.images] == ["a.png"]
    assert any("b.png" in note for note in dataset.notes)


def test_the_shared_validation_set_is_read_whole(shared_data):
    images = read_labels([shared_data / "aircraft" / "val"]).images
    aircraft = [each for image in images for each in image.aircraft]
    assert (len(images), len(aircraft)) == (78, 798)
    assert sum(each.outline_px is not None for each in aircraft) == 60
    assert sum(each.corners_px is not None for each in aircraft) == 58
    assert sum(image.gsd_m == 0.5 for image in images) == 8
