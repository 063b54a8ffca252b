import numpy as np
import onnx
import pytest
import torch

from ricecount.detections import Detections
from ricecount.errors import SettingError
from ricecount.evaluation.matching import match
from ricecount.images.windows import Window
from ricecount.networks.catalogue import build_network
from ricecount.networks.contract import ChannelsLast
from ricecount.networks.loss import DetectionLoss, mpdiou
from ricecount.networks.options import COMPARED
from ricecount.runtimes.decode import decode_maps
from ricecount.runtimes.onnxruntime import OnnxRuntime
from ricecount.runtimes.openvino import OpenVinoRuntime
from ricecount.runtimes.suppress import suppress
from ricecount.runtimes.torch_graph import TorchGraph
from ricecount.training.graphs import Graphs

DEPLOYED = [
    ("yolo-rice-lite", {}),
    ("yolo-rice", {}),
    ("yolov8n", {}),
    ("yolo-rice", {"heads": 3, "attention": "both"}),
]
VARIANTS = [
    *DEPLOYED,
    *((name, {}) for name in COMPARED),
    *(("yolo-rice", {"backbone": name}) for name in ("mobilenetv3", "ghostnet", "shufflenet")),
]


@pytest.mark.parametrize(
    ("options", "table_4"),
    [
        ({"backbone": "yolov8n", "heads": 3, "attention": "none"}, 3_009_587),
        ({"heads": 3, "attention": "none"}, 1_962_643),
        ({"attention": "none"}, 981_650),
        ({}, 981_778),
    ],
)
def test_parameter_counts_are_those_of_the_paper(options, table_4):
    assert sum(p.numel() for p in build_network("yolo-rice", options).parameters()) == pytest.approx(table_4, rel=0.01)


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_every_weight_of_every_network_gets_a_gradient(name, options):
    torch.manual_seed(0)
    network = build_network(name, options)
    levels = network(torch.rand(2, 3, 96, 128))
    for (scores, distances), stride in zip(levels, network.strides, strict=True):
        assert (scores.shape, distances.shape[1]) == ((2, 1, 96 // stride, 128 // stride), 4 * network.bins)
    assert 0 < len(list(torch.nn.ModuleList(network.backbone()).parameters())) < len(list(network.parameters()))
    loss_of = DetectionLoss(network, "mpdiou" if name.startswith("yolo-rice") else "ciou", score_gain=1)
    assert loss_of(levels, torch.zeros(2, 0, 4))["box"] == 0
    sum(loss_of(levels, torch.tensor([[[10.0, 10, 70, 60]], [[0, 0, 0, 0]]])).values()).backward()
    assert all(p.grad is not None and p.grad.isfinite().all() for p in network.parameters())


def test_with_a_spread_long_short_and_thin_boxes_learn_the_same_score():
    truth = torch.tensor([[[8.0, 8, 34, 30], [60, 10, 220, 150], [20, 200, 150, 205], [0, 0, 0, 0]]])
    logits, distances = torch.zeros(1, 1, 32, 32, requires_grad=True), torch.ones(1, 4, 32, 32, requires_grad=True)
    loss_of = DetectionLoss(build_network("yolo-rice-lite", {}), "ciou", score_gain=1, spread=0.22)
    assert loss_of([(logits, distances)], truth[:, :0])["box"] == 0
    optimizer = torch.optim.Adam([logits, distances], 0.2)
    for _ in range(300):
        optimizer.zero_grad()
        sum(loss_of([(logits, distances)], truth).values()).backward()
        optimizer.step()
    maps = [level[0].detach().permute(1, 2, 0).numpy() for level in (logits, distances)]
    found = suppress(Detections(*decode_maps(np, maps, 256, 0.4)), 0.3)
    assert match(found, Detections.certain(truth[0, :3]), [0.6]).tolist() == [[True] * 3]
    assert found.scores.min() > 0.85


@pytest.mark.parametrize(
    ("name", "table_5"),
    [("faster-rcnn", 136_689_024), ("yolov4-tiny", 5_874_116), ("yolov7-tiny", 6_007_596), ("yolov5n", 2_503_139)],
)
def test_the_compared_networks_have_the_size_that_the_paper_gives(name, table_5):
    assert sum(p.numel() for p in build_network(name, {}).parameters()) == pytest.approx(table_5, rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "options"), DEPLOYED)
def test_the_exported_graph_computes_what_the_network_does(name, options, tile, tmp_path):
    torch.manual_seed(0)
    network, pixels = build_network(name, options), torch.tensor(tile[None, :96, :160])
    images = pixels.permute(0, 3, 1, 2) / 255
    with torch.no_grad():
        for _ in range(30):  # settles the batch norms, or the outputs would hardly depend on the input
            network(images)
        expected = ChannelsLast(network).eval()(images)
    onnx.save((graphs := Graphs(network)).float32(), graph := tmp_path / "model.onnx")
    assert b"site-packages" not in graph.read_bytes()
    for outputs in (
        OpenVinoRuntime(graph).infer(pixels[0].numpy(), Window(0, 0, 160, 96)),
        TorchGraph(graph, torch.device("cpu"))(pixels),
    ):
        for ours, theirs in zip(outputs, expected, strict=True):
            assert np.abs(np.asarray(ours) - theirs.numpy()).mean() < 0.05 * theirs.std(dim=(1, 2)).mean()

    onnx.save(int8 := graphs.int8([pixels[0].numpy()]), graph)
    makers = {output: node for node in int8.graph.node for output in node.output}
    for last in (makers[makers[output.name].input[0]] for output in int8.graph.output):
        assert last.input[1] not in makers, "the last layers keep their float32 weights"
    reference, ours = (
        runtime(graph).infer(pixels[0].numpy(), Window(0, 0, 160, 96))[1] for runtime in (OnnxRuntime, OpenVinoRuntime)
    )
    for other in (ours, TorchGraph(graph, torch.device("cpu"))(pixels)[1].numpy()):
        assert np.corrcoef(*((maps - maps.mean(axis=(1, 2))).ravel() for maps in (reference, other)))[0, 1] > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options"), [("yolo-rice", {"backbone": "shufflenet"}), ("yolo26n", {}), ("faster-rcnn", {})]
)
def test_a_network_that_computes_with_the_images_size_runs_on_cpu_and_gpu_runtimes(name, options, tile, tmp_path):
    network, pixels = build_network(name, options).eval(), tile[:96, :160]
    onnx.save(Graphs(network).float32(), graph := tmp_path / "model.onnx")
    expected = ChannelsLast(network)(torch.tensor(pixels[None]).permute(0, 3, 1, 2) / 255)[1].detach()
    np.testing.assert_allclose(OpenVinoRuntime(graph).infer(pixels, Window(0, 0, 160, 96))[1], expected, atol=1e-3)
    outputs = TorchGraph(graph, torch.device("cpu"))(torch.tensor(pixels[None]))
    np.testing.assert_allclose(outputs[1], expected, atol=1e-3)


def test_crowding_raises_only_the_cost_of_missing_boxes_that_overlap():
    network = build_network("yolo-rice-lite", {})
    scores, distances = torch.zeros(1, 1, 16, 16, requires_grad=True), torch.full((1, 4, 16, 16), 2.0)
    boxes = torch.tensor([[[8.0, 8, 40, 40], [24, 8, 56, 40], [80, 80, 112, 112], [0, 0, 0, 0]]])
    pulls = []
    for crowding in (0, 10):
        loss = DetectionLoss(network, "ciou", 1, softness=0.1, crowding=crowding)([(scores, distances)], boxes)
        (slope,) = torch.autograd.grad(loss["score"], scores)
        pulls.append(slope[..., :8, :8].min() / slope[..., 8:, 8:].min())
    assert pulls[1] > 5 * pulls[0] > 0


def test_mpdiou_is_equation_10():
    predicted, true = torch.tensor([[0.0, 0, 10, 10]]), torch.tensor([[3.0, 4, 10, 12]])
    assert mpdiou(predicted, true, 100**2 + 50**2).item() == pytest.approx(42 / 114 - (25 + 4) / 12500, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("yolo", {}, "choose yolo-rice"),
        ("yolo-rice", {"head": 2}, "head: Extra"),
        ("yolo-rice", {"heads": 4}, "2 or 3"),
    ],
)
def test_a_mistyped_network_is_named(name, options, cause):
    with pytest.raises(SettingError, match=cause):
        build_network(name, options)
