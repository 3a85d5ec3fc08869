import numpy as np
import pytest

from articulation_perception import model_folder
from articulation_perception.calibration import Calibration
from articulation_perception.cli.main import main
from articulation_perception.contract import Detections
from articulation_perception.evaluation.frames import evaluate_frames
from articulation_perception.io.frames import SAMPLE_FOLDER, read_frame
from articulation_perception.pipeline import measure
from articulation_perception.view import NetworkView

torch = pytest.importorskip("torch")


def test_untrained_at_another_size_and_through_a_file_it_still_finds_the_joints(tmp_path):
    from articulation_perception.networks.opdformer import OpdFormer
    from articulation_perception.training.resize import bound_for_int8, resized

    folder = model_folder.load("default").folder
    encoder_file, view = folder / model_folder.ENCODER, NetworkView(read_frame(SAMPLE_FOLDER))
    picture = torch.from_numpy(view.color_rgb())[None]
    default = OpdFormer.load(folder / model_folder.WEIGHTS, encoder_file)
    # Not the picture that it is judged on.
    pictures = [torch.cat([picture.flip(2), picture.roll(99, 2).flip(3)])]
    network = resized(default, 11, 448, pictures)
    bound_for_int8(network, pictures)
    network.save_trained(tmp_path / "weights")
    network = OpdFormer.load(tmp_path / "weights", encoder_file)
    assert all(update.bounded for update in network.trunk.encoder.updates())

    with torch.no_grad():
        found = network(picture, torch.tensor(view.intrinsics[None]).float())
    found = Detections(*(np.asarray(column[0]) for column in found))
    assert found.mask_logits.shape[1:] == (84, 112)
    figures = evaluate_frames(
        [SAMPLE_FOLDER], lambda frame: measure(frame, view, found, Calibration(), 0.5)
    ).figures(0.5)
    assert figures["recall"] > 80 and figures["hinge_cm_median"] < 2


def test_layers_that_a_model_lacks_are_refused(tmp_path, capsys):
    (tmp_path / "scenes" / "a").mkdir(parents=True)
    (tmp_path / "scenes" / "a" / "label.json").write_text("{}")
    options = ["--model", "fast", "--width", "320", "--frames", str(tmp_path / "scenes")]
    assert main(["resize", str(tmp_path / "run"), *options]) == 1
    assert "only 10 layers" in capsys.readouterr().err and not (tmp_path / "run").exists()
