# ruff: noqa: E402
import json

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from cupboard import cupboard
from opengl import require_opengl
from tiny_published import assert_learns, shrink, two_views

from articulation_perception.cli.main import main
from articulation_perception.evaluation.pairs import judge, pair_figures
from articulation_perception.io.segmented import Segmented, TrueJoint
from articulation_perception.joint import JointType
from articulation_perception.networks.export import export_published_formnet
from articulation_perception.networks.weights import write_weights
from articulation_perception.published import formnet, starts
from articulation_perception.published.pair_trainer import FlowTrainer, flow_example
from articulation_perception.published.pairs import PairView, find_joints, motion_of
from articulation_perception.runtime.openvino_library import openvino
from articulation_perception.scenes.generate import generate
from articulation_perception.training.loop import Schedule


@pytest.fixture(scope="module")
def scene():
    return cupboard()


@pytest.fixture
def tiny(monkeypatch):
    shrink(monkeypatch)


def test_the_encoder_is_vgg19_s():
    with torch.device("meta"):
        network = formnet.PublishedFormNet()
    # VGG19 has 20,024,384 in its convolutions, with three channels.
    assert sum(p.numel() for p in network.features.parameters()) == 20_024_384 + 3 * 64 * 9
    layers = [int(name.split(".")[0]) for name in network.features.state_dict() if "bias" in name]
    assert layers == [0, 2, 5, 7, 10, 12, 14, 16, 19, 21, 23, 25, 28, 30, 32, 34]


def test_imagenet_weights_at_first_read_colour_alone(tiny, tmp_path, monkeypatch):
    vgg, network = formnet.PublishedFormNet(16), formnet.PublishedFormNet(16)
    vgg.features[0] = torch.nn.Conv2d(3, 16, 3, padding=1)
    write_weights(vgg, tmp_path / "vgg")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: tmp_path / "vgg")
    starts.start_from_vgg19(network)
    pictures = torch.randn(1, 6, 32, 32)
    torch.testing.assert_close(network.features(pictures), vgg.features(pictures[:, :3]))


def test_the_planes_lead_from_a_true_flow_back_to_the_joint(scene):
    view = PairView(scene.frame, scene.labels)
    for true in scene.joints:
        points_m, rows, columns = view.points_m(true.child)
        flow_m = flow_example(scene, true.parent, true.child).flow_m
        assert not flow_m[:, scene.labels != true.child].any()
        kind, axis, origin_m = motion_of(points_m, flow_m[:, rows, columns].T)
        assert kind is true.type
        assert kind is JointType.FIXED or axis @ true.axis > 0.999
        if kind is JointType.REVOLUTE:
            assert np.linalg.norm(np.cross(origin_m - true.origin_m, true.axis)) < 0.03


@pytest.mark.parametrize("classes_only", [False, True])
def test_it_learns_a_small_set(tiny, classes_only):
    frame, labels = next(two_views())
    door, drawer = labels.parts
    joints = [
        TrueJoint(3, 1, door.type, np.array([0, 1.0, 0]), 1.3 * door.origin_m, True, 0.0, 1.5),
        TrueJoint(3, 2, drawer.type, np.array([0, 0, -1.0]), None, True, 0.0, 0.4),
    ]
    few = Segmented(frame, np.array([3, 1, 2], np.uint8)[labels.part_map()], joints, "cabinet")
    examples = [flow_example(few, *pair) for pair in ((3, 1), (3, 2), (1, 2))]
    batch = torch.utils.data.default_collate(examples)
    network = formnet.PublishedFormNet(formnet.WIDTH, classes_only)
    trainer = FlowTrainer(network, Schedule(1500, 3, 3e-4, drops=()), torch.device("cpu"))

    def is_right():
        figures = pair_figures(list(judge(few, lambda frame: find_joints(network, frame))))
        assert not figures["actionable"]
        return figures["CA"] == 100 and (
            classes_only or (figures["axis_deg_median"] < 15 and figures["hinge_cm_median"] < 3)
        )

    assert_learns(trainer, batch, is_right)


def test_the_graph_answers_as_torch_does(tiny, tmp_path):
    network, pictures = formnet.PublishedFormNet(formnet.WIDTH), torch.randn(1, 6, 32, 32)
    write_weights(network, tmp_path / formnet.WEIGHTS)
    export_published_formnet(tmp_path)
    exact = {"INFERENCE_PRECISION_HINT": "f32"}
    outputs = openvino.Core().compile_model(tmp_path / formnet.GRAPH, "CPU", exact)(
        pictures.numpy()
    )
    for name, tensor in network(pictures)._asdict().items():
        np.testing.assert_allclose(outputs[name], tensor.detach(), atol=1e-4)


def test_compare_trains_once_for_each_category_and_scores_on_all(tiny, tmp_path, capsys):
    require_opengl()
    frames = tmp_path / "frames"
    generate(frames, 2, views="segmented-depth", workers=1)
    for folder, category in zip(sorted(frames.iterdir()), "ab", strict=True):
        truth = json.loads((folder / "truth.json").read_text())
        (folder / "truth.json").write_text(json.dumps(truth | {"category": category}))
    command = ["compare", str(tmp_path / "runs"), f"--frames={frames}", f"--test-frames={frames}"]
    command += ["--formnets", "published", "--each-category", "only", "--from-scratch", "--json"]
    assert main([*command, "--steps", "1", "--batch-size", "1"]) == 0
    figures = json.loads(capsys.readouterr().out)["formnet-published"]
    scored = {run: list(found["category"]) for run, found in figures.items()}
    assert scored == {"only-a": ["a", "b"], "only-b": ["a", "b"]}
    recipes = (tmp_path / "runs").glob("*/recipe.json")
    assert [json.loads(path.read_text())["frames"] for path in recipes] == [1, 1]
