"""FormNet as published (Zeng et al.): VGG19 and a decoder, run once for each ordered pair.

The paper gives no widths for the decoder or the first head. The decoder's are those of DREAM,
which the paper follows, and so is leaving out VGG19's last pooling.
"""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from torch import Tensor, nn

from articulation_perception.joint import JointType
from articulation_perception.networks.weights import fill, read_weights

WEIGHTS, GRAPH = "pair.safetensors", "pair.onnx"
HUB_NAME = "timm/vgg19.tv_in1k"
SIZE_PX = (640, 480)
CHANNELS = 6
"""Red, green, blue, depth, and the masks of the anchor and of the part that may move."""
FLOW_UNIT_M = 0.1
"""The paper names none. This gives its two loss terms like sizes."""
WIDTH = 64
STAGES = ((1, 2), (2, 2), (4, 4), (8, 4), (8, 4))
"""VGG19's: the multiple of WIDTH, and the number of convolutions."""


class PairFlow(NamedTuple):
    class_logits: Tensor
    """(batch, 2) unconnected and connected; for the baseline, unconnected and each JointType."""
    flow_m: Tensor
    """(batch, 3, height, width) in the optical frame."""


def _convolutions(*widths: int) -> list[nn.Module]:
    pairs = ((nn.Conv2d(a, b, 3, padding=1), nn.ReLU()) for a, b in pairwise(widths))
    return [layer for pair in pairs for layer in pair]


class PublishedFormNet(nn.Module):
    def __init__(self, width: int = WIDTH, classes_only: bool = False) -> None:
        """`classes_only` is the paper's baseline, which names the type and learns no flow."""
        super().__init__()
        self.classes_only = classes_only
        encoder: list[nn.Module] = []
        inputs = CHANNELS
        for multiple, count in STAGES:
            encoder += [*_convolutions(inputs, *[multiple * width] * count), nn.MaxPool2d(2)]
            inputs = multiple * width
        self.features = nn.Sequential(*encoder[:-1])
        decoder: list[nn.Module] = []
        for a, b in pairwise(multiple * width for multiple in (8, 4, 2, 1, 1)):
            decoder += [nn.ConvTranspose2d(a, b, 3, 2, 1, output_padding=1), *_convolutions(b, b)]
        self.decoder = nn.Sequential(*decoder)
        head = _convolutions(width, width, width // 2, 3)
        self.flow = nn.Sequential(*head[:-1])
        self.connected = nn.Sequential(
            nn.Linear(inputs, 4 * width),
            nn.ReLU(),
            nn.Linear(4 * width, width),
            nn.ReLU(),
            nn.Linear(width, 1 + (len(JointType) if classes_only else 1)),
        )
        # With no normalisation, torch's default would let the signal fade in so many layers.
        for layer in (*encoder, *decoder, *head[:-2]):
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
                nn.init.kaiming_normal_(layer.weight)

    def forward(self, pictures: Tensor) -> PairFlow:
        """From (batch, CHANNELS, height, width), with sides that are multiples of 16."""
        embedding = self.features(pictures)
        flow_m = FLOW_UNIT_M * self.flow(self.decoder(embedding))
        return PairFlow(self.connected(embedding.mean((2, 3))), flow_m)

    @classmethod
    def load(cls, path: Path) -> "PublishedFormNet":
        weights = read_weights(path)
        network = cls(WIDTH, classes_only=len(weights.get("connected.4.bias", ())) > 2)
        fill(network, weights, path)
        return network.eval()
