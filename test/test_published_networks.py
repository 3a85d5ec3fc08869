import os
import pickle
import re
from collections import OrderedDict

import numpy as np
import pytest
from tiny_published import assert_learns, shrink, two_views

from articulation_perception import model_folder
from articulation_perception.calibration import Calibration
from articulation_perception.cli.main import main
from articulation_perception.contract import Detections
from articulation_perception.errors import ModelError
from articulation_perception.joint import Doubt, JointType
from articulation_perception.networks.loading import load_modules
from articulation_perception.pipeline import Pipeline, measure
from articulation_perception.published import checkpoints, starts
from articulation_perception.published.answers import Answers, valid_rotation
from articulation_perception.published.design import Design, read_design
from articulation_perception.published.detections import as_detections, mask_outlines
from articulation_perception.published.examples import mask_example
from articulation_perception.published.guesses import regressed
from articulation_perception.published.metrics import Scored, opd_figures
from articulation_perception.published.opdformer import PublishedOpdFormer
from articulation_perception.published.trainer import PublishedTrainer
from articulation_perception.runtime.openvino_library import openvino
from articulation_perception.tracking.tracker import Tracker
from articulation_perception.training.loop import Schedule
from articulation_perception.view import NetworkView

torch = pytest.importorskip("torch")


@pytest.fixture(autouse=True)
def tiny(monkeypatch):
    shrink(monkeypatch)


@pytest.mark.parametrize(
    ("variant", "backbone", "inputs"),
    [
        ("opdformer-c", "resnet-50", "depth"),
        ("opdformer-o", "resnet-50", "rgbd"),
        ("opdformer-p", "resnet-50", "rgb"),
        ("opdformer-p", "swin-t", "rgbd"),
    ],
)
def test_each_variant_learns_a_small_set(variant, backbone, inputs):
    views = list(two_views())
    # The scene's pose needs more than one cell for its batch norms.
    width_px = 128 if variant == "opdformer-o" else 64
    network = PublishedOpdFormer(Design(variant, backbone, inputs, width_px, 64))
    batch = torch.utils.data.default_collate([mask_example(*v, variant, False) for v in views])

    def is_right():
        scored = [Scored(regressed(network, frame), labels.parts) for frame, labels in views]
        return opd_figures(scored)["+MAO"] == 100

    trainer = PublishedTrainer(network, Schedule(600, 2, 3e-3, drops=(0.1,)), torch.device("cpu"))
    assert_learns(trainer, batch, is_right)


def test_a_mirrored_picture_teaches_no_motion():
    frame, labels = next(two_views())
    plain, mirrored = (mask_example(frame, labels, "opdformer-p", flip) for flip in (False, True))
    assert np.array_equal(mirrored.part_map, plain.part_map[:, ::-1])
    assert np.array_equal(mirrored.pictures, plain.pictures[..., ::-1])
    assert np.isnan(np.hstack(mirrored[-3:])).all() and np.isfinite(plain.axis[:2]).all()


def test_any_matrix_becomes_a_rotation_and_a_rotation_stays():
    rotations = valid_rotation(torch.cat([3 * torch.randn(500, 3, 3), torch.zeros(1, 3, 3)]))
    torch.testing.assert_close(rotations @ rotations.mT, torch.eye(3).expand(501, 3, 3))
    torch.testing.assert_close(rotations.det(), torch.ones(501))
    torch.testing.assert_close(valid_rotation(rotations), rotations)


def test_the_outline_of_a_mask_has_its_corners():
    import cv2

    rng = np.random.default_rng(0)
    for _ in range(50):
        corners = np.array([[30, 20], [95, 20], [95, 75], [30, 75]]) + rng.integers(-9, 10, (4, 2))
        mask = cv2.fillConvexPoly(np.zeros((96, 128), np.float32), corners, 1)
        outline, misfit = mask_outlines(torch.from_numpy(mask))
        assert np.abs(outline.numpy() - corners).max() < 1.6 and misfit < 0.5


def measured_joint(frame, class_index, axis, origin_m):
    """Of a wholly sure answer: a part in the middle of the wall that faces the camera.

    Seeing it again and again must change nothing.
    """
    mask_logits = torch.full((1, 1, 48, 64), -20.0)
    mask_logits[..., 12:36, 20:44] = 20
    classes, types = 30 * torch.eye(4)[class_index], 30 * torch.eye(2)[int(class_index == 0)]
    columns = (classes, types, torch.tensor(axis), torch.tensor(origin_m), torch.zeros(12))
    classes, *others = (column.float()[None, None] for column in columns)
    view = NetworkView(frame)
    found = as_detections(
        Answers(classes, mask_logits, *others), torch.tensor(view.intrinsics[None]).float()
    )
    found = Detections(*(column[0].numpy() for column in found))
    graph, tracker = measure(frame, view, found, Calibration(opens_slope=9), 0.5), Tracker("map")
    for step in range(20):
        tracked = tracker.update(graph, frame, step * 10**8, np.eye(4))
    assert [joint.actionable for joint in tracked.joints] == [graph.joints[0].actionable]
    return graph.joints[0]


@pytest.mark.parametrize("side", [-1, 1])
def test_depth_puts_a_regressed_hinge_on_its_edge_but_it_stays_in_doubt(frame, side):
    joint = measured_joint(frame, 1, [0.1, 0.99, 0.1], [0.3 * side, 0.2, 1.9])
    assert joint.type is JointType.REVOLUTE and abs(joint.axis[1]) > 0.999
    assert joint.origin_m == pytest.approx([side * 60 / 260 * 1.5, 0, 1.5], abs=0.01)
    assert Doubt.SIDE_UNCLEAR in joint.doubts and not joint.swing_known


@pytest.mark.parametrize(("axis", "agrees"), [([0.1, 0, 0.995], True), ([0.6, 0, -0.8], False)])
def test_a_drawer_is_actionable_only_if_depth_and_the_network_agree(frame, axis, agrees):
    joint = measured_joint(frame, 0, axis, [0, 0, 0])
    assert joint.axis == pytest.approx([0, 0, -1], abs=1e-3)
    assert joint.actionable == agrees and joint.position_error == joint.upper_limit


def authors_shapes(variant, backbone, channels):
    """The tensors of the authors' network at the tiny sizes, by detectron2's names."""
    shapes, pixels, head = {}, "sem_seg_head.pixel_decoder", "sem_seg_head.predictor"

    def layer(name, *shape, more=("bias",)):
        shapes.update({f"{name}.weight": shape} | {f"{name}.{one}": shape[:1] for one in more})

    def normed(name, *shape, more=("bias", "running_mean", "running_var")):
        layer(name, *shape, more=())
        layer(f"{name}.norm", shape[0], more=more)

    widths = [16] * 4 if backbone == "resnet-50" else [8, 16, 32, 64]
    if backbone == "resnet-50":
        normed("backbone.stem.conv1", 8, channels, 7, 7)
        for stage, inputs in enumerate([8, 16, 16, 16], 2):
            normed(f"backbone.res{stage}.0.shortcut", 16, inputs, 1, 1)
            for number, shape in enumerate([(4, inputs, 1, 1), (4, 4, 3, 3), (16, 4, 1, 1)], 1):
                normed(f"backbone.res{stage}.0.conv{number}", *shape)
    else:
        layer("backbone.patch_embed.proj", 8, channels, 4, 4)
        layer("backbone.patch_embed.norm", 8)
        for stage, w in enumerate(widths):
            layer(f"backbone.norm{stage}", w)
            for block in (f"backbone.layers.{stage}.blocks.{i}" for i in range(1 + (stage == 0))):
                sizes = {"norm1": [w], "norm2": [w], "attn.qkv": [3 * w, w], "attn.proj": [w, w]}
                for name, shape in (sizes | {"mlp.fc1": [4 * w, w], "mlp.fc2": [w, 4 * w]}).items():
                    layer(f"{block}.{name}", *shape)
                shapes[f"{block}.attn.relative_position_bias_table"] = (9, 1)
                shapes[f"{block}.attn.relative_position_index"] = (4, 4)
            if stage < 3:
                layer(f"backbone.layers.{stage}.downsample.reduction", 2 * w, 4 * w, more=())
                layer(f"backbone.layers.{stage}.downsample.norm", 4 * w)

    for level, width in enumerate(widths[:0:-1]):
        layer(f"{pixels}.input_proj.{level}.0", 64, width, 1, 1)
        layer(f"{pixels}.input_proj.{level}.1", 64)
        layer(f"{head}.mask_embed.layers.{level}", 64, 64)
    normed(f"{pixels}.adapter_1", 64, widths[0], 1, 1, more=["bias"])
    normed(f"{pixels}.layer_1", 64, 64, 3, 3, more=["bias"])
    layer(f"{pixels}.mask_features", 64, 64, 1, 1)
    shapes[f"{pixels}.transformer.level_embed"] = (3, 64)
    encoder, feed = f"{pixels}.transformer.encoder.layers.0", f"{head}.transformer_ffn_layers.0"
    deformable = {"sampling_offsets": 48, "attention_weights": 24, "value_proj": 64}
    for name, outputs in (deformable | {"output_proj": 64}).items():
        layer(f"{encoder}.self_attn.{name}", outputs, 64)
    for number in (1, 2):
        layer(f"{encoder}.norm{number}", 64)
        layer(f"{encoder}.linear{number}", 64, 64)
        layer(f"{feed}.linear{number}", 64, 64)
    for kind, name in (("self", "self_attn"), ("cross", "multihead_attn")):
        owner = f"{head}.transformer_{kind}_attention_layers.0"
        shapes[f"{owner}.{name}.in_proj_weight"] = (192, 64)
        shapes[f"{owner}.{name}.in_proj_bias"] = (192,)
        layer(f"{owner}.{name}.out_proj", 64, 64)
        layer(f"{owner}.norm", 64)
    layer(f"{feed}.norm", 64)
    layer(f"{head}.decoder_norm", 64)
    for name, rows in (("query_feat", 4), ("query_embed", 4), ("level_embed", 3)):
        layer(f"{head}.{name}", rows, 64, more=())
    outputs = {"class": 4, "mtype": 2, "morigin": 3, "maxis": 3}
    for name, count in (outputs | ({"extrinsic": 12} if variant == "opdformer-p" else {})).items():
        layer(f"{head}.{name}_embed.0", 32, 64)
        layer(f"{head}.{name}_embed.2", count, 32)
    if variant == "opdformer-o":
        for place, kernel in ((0, 3), (4, 3), (8, 1)):
            layer(f"{head}.extrinsic_feature_layer.{place}", 64, 64, kernel, kernel)
            statistics = ("bias", "running_mean", "running_var", "num_batches_tracked")
            layer(f"{head}.extrinsic_feature_layer.{place + 1}", 64, more=statistics)
        for place, shape in enumerate([(512, 768), (128, 512), (32, 128), (12, 32)]):
            layer(f"{head}.extrinsic_pred_layer.{2 * place}", *shape)
    return shapes | {"criterion.empty_weight": (4,)}


def authors_weights(variant="opdformer-p", backbone="resnet-50", channels=3):
    def draw(name, shape):
        scales = len(shape) == 1 and name.endswith(("weight", "running_var"))
        return torch.randn(*shape) / np.prod(shape[1:] or 100) ** 0.5 + scales

    return {n: draw(n, shape) for n, shape in authors_shapes(variant, backbone, channels).items()}


@pytest.mark.parametrize("backbone", ["resnet-50", "swin-t"])
@pytest.mark.parametrize(
    ("variant", "inputs", "channels"),
    [("opdformer-c", "depth", 1), ("opdformer-o", "rgbd", 4), ("opdformer-p", "rgb", 3)],
)
def test_import_knows_the_variant_and_keeps_every_number(
    tmp_path, variant, backbone, inputs, channels
):
    theirs = authors_weights(variant, backbone, channels)
    torch.save({"model": theirs, "iteration": 59999}, tmp_path / "a.pth")
    network, count = checkpoints.import_checkpoint(tmp_path / "a.pth")
    assert (network.design, count) == (Design(variant, backbone, inputs), len(theirs))

    def numbers(weights):
        learnt = (t for n, t in weights.items() if not re.search("tracked|_index|criterion", n))
        return torch.cat([tensor.flatten() for tensor in learnt]).sort().values

    assert torch.equal(numbers(network.state_dict()), numbers(theirs))


def test_an_imported_model_runs_in_the_pipeline_and_answers_as_torch_does(tmp_path, frame):
    torch.save({"model": authors_weights(backbone="swin-t", channels=4)}, tmp_path / "a.pth")
    folder, view = tmp_path / "model", NetworkView(frame)
    assert main(["import", str(tmp_path / "a.pth"), str(folder)]) == 0
    assert read_design(folder) == Design(backbone="swin-t", input="rgbd")
    assert model_folder.ENCODER not in model_folder.find(folder).sha256
    assert Pipeline(folder).detect(frame, min_score=0).parts

    modules, core = load_modules(model_folder.load(folder)), openvino.Core()
    pictures = {"color_rgb": view.color_rgb()[None], "depth_m": view.depth_m()[None]}
    intrinsics = view.intrinsics[None].astype(np.float32)
    with torch.no_grad():
        maps = modules.trunk(*map(torch.from_numpy, pictures.values()))
        found = modules.heads(maps, torch.from_numpy(intrinsics))
    heads_inputs = {name: t.contiguous().numpy() for name, t in maps._asdict().items()}
    for file, inputs, expected in (
        (model_folder.TRUNK, pictures, maps),
        (model_folder.HEADS, heads_inputs | {"intrinsics": intrinsics}, found),
    ):
        graph = core.compile_model(folder / file, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        outputs = graph(inputs)
        for name, tensor in expected._asdict().items():
            np.testing.assert_allclose(outputs[name], tensor, atol=2e-3, err_msg=name)


def test_import_names_each_tensor_that_it_cannot_place_and_writes_nothing(tmp_path, capsys):
    weights = authors_weights() | {"sem_seg_head.predictor.mstate_embed.0.bias": torch.ones(2)}
    weights["sem_seg_head.predictor.maxis_embed.2.bias"] = torch.ones(4)
    del weights["backbone.res3.0.conv2.weight"]
    torch.save(weights, tmp_path / "a.pth")
    assert main(["import", str(tmp_path / "a.pth"), str(tmp_path / "model")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert all(name in line for name in ("mstate_embed", "maxis_embed.2.bias", "stages.1.layers.0"))
    assert [path.name for path in tmp_path.iterdir()] == ["a.pth"]


@pytest.mark.parametrize(("name", "save"), [("a.pth", torch.save), ("a.pkl", pickle.dump)])
def test_no_code_in_a_checkpoint_is_run(tmp_path, name, save):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with (tmp_path / name).open("wb") as file:
        save({"model": {"weight": Maker()}}, file)
    with pytest.raises(ModelError, match=r"asks to run \w+\.mkdir"):
        checkpoints.read_checkpoint(tmp_path / name)
    assert not (tmp_path / "made").exists()
    (tmp_path / name).write_text("<html>Not found</html>")
    with pytest.raises(ModelError, match="damaged"):
        checkpoints.read_checkpoint(tmp_path / name)


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_training_starts_from_a_plain_mask2former_of_the_model_zoo(tmp_path, capsys, protocol):
    heads = r"(class|mtype|morigin|maxis|extrinsic)_embed"
    arrays = OrderedDict(
        (n, t.numpy()) for n, t in authors_weights().items() if not re.search(heads, n)
    )
    arrays["sem_seg_head.predictor.class_embed.weight"] = np.ones((81, 64), np.float32)
    (tmp_path / "a.pkl").write_bytes(pickle.dumps({"model": arrays, "__author__": "a"}, protocol))
    network = PublishedOpdFormer(Design())
    starts.start_from(network, tmp_path / "a.pkl")
    projection = network.trunk.decoder.mask_projection.weight.detach()
    assert np.array_equal(projection, arrays["sem_seg_head.pixel_decoder.mask_features.weight"])
    assert "heads.classes.0" in (said := capsys.readouterr().err) and "trunk" not in said
    with pytest.raises(ModelError, match="not a Mask2Former on swin-t"):
        starts.start_from(PublishedOpdFormer(Design(backbone="swin-t")), tmp_path / "a.pkl")
