"""The trunk of the published OpdFormer, to compare speed with. Needs torch and transformers."""

from collections.abc import Callable

import torch
from transformers import Mask2FormerConfig, Mask2FormerModel, ResNetConfig, logging


def build_trunk() -> torch.nn.Module:
    """With random weights, which take as long as trained ones and need no download."""
    resnet_50 = ResNetConfig.from_dict({"out_features": ["stage1", "stage2", "stage3", "stage4"]})
    # The defaults are the paper's: 6 encoder layers, 9 decoder layers, 100 queries of width 256.
    return Mask2FormerModel(Mask2FormerConfig(backbone_config=resnet_50)).eval()


def load_peer(threads: int) -> Callable[[], object]:
    """A function that runs one picture through the trunk."""
    logging.set_verbosity_error()  # It warns of any backbone but Swin.
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    trunk, picture = build_trunk(), torch.randn(1, 3, 192, 256)
    return torch.inference_mode()(lambda: trunk(pixel_values=picture))
