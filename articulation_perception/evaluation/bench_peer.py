"""The published networks, to compare speed with. Needs torch and transformers.

Their weights are random, which take as long as trained ones and need no download.
"""

import warnings

import torch
from torch import Tensor, nn

from articulation_perception.contract import INPUT_HEIGHT, INPUT_WIDTH
from articulation_perception.evaluation.bench import Work
from articulation_perception.published import formnet
from articulation_perception.published.design import Design
from articulation_perception.published.opdformer import PublishedOpdFormer
from articulation_perception.runtime.openvino_cpu import quickest_precision
from articulation_perception.runtime.openvino_library import cpu_config, openvino


class Mask2Former(nn.Module):
    """The published OpdFormer's trunk: all of it but the heads for class, motion and pose."""

    def __init__(self) -> None:
        super().__init__()
        whole = PublishedOpdFormer(Design()).eval()
        self.pixels, self.transformer = whole.trunk, whole.heads.transformer

    def forward(self, color_rgb: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.pixels(color_rgb)
        decoded = self.transformer(list(maps[1:]), maps.mask_features)
        return decoded.last_hidden_state, decoded.masks_queries_logits[-1]


class Peers:
    def __init__(self, threads: int, on_gpu: bool) -> None:
        torch.set_num_threads(threads)
        torch.manual_seed(0)
        self.device = "cuda" if on_gpu and torch.cuda.is_available() else "cpu"
        self._threads = threads
        self._color_rgb = torch.randint(256, (1, INPUT_HEIGHT, INPUT_WIDTH, 3), dtype=torch.uint8)

    def trunk(self) -> Work:
        """In PyTorch and FP32, as published."""
        return self._in_torch(Mask2Former(), self._color_rgb)

    def formnet_pass(self) -> Work:
        """One ordered pair."""
        pictures = torch.rand(1, formnet.CHANNELS, *formnet.SIZE_PX[::-1])
        return self._in_torch(formnet.PublishedFormNet(), pictures)

    def exported_trunk(self) -> Work:
        """In the runtime and precision of our own CPU back end."""
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")
            graph = openvino.convert_model(
                Mask2Former().eval(), example_input=self._color_rgb, input=[self._color_rgb.shape]
            )
        core = openvino.Core()
        config = cpu_config(quickest_precision(core), self._threads)
        request = core.compile_model(graph, "CPU", config).create_infer_request()
        return lambda: request.infer([self._color_rgb.numpy()], share_outputs=True)

    def _in_torch(self, network: nn.Module, given: Tensor) -> Work:
        network, given = network.eval().to(self.device), given.to(self.device)

        @torch.inference_mode()
        def run() -> None:
            network(given)
            if given.is_cuda:
                torch.cuda.synchronize()

        return run
