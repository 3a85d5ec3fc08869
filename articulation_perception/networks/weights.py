"""Reads and writes trained weights, and refuses those of another network."""

from collections.abc import Collection
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from articulation_perception.errors import ModelError


def read_weights(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise ModelError(f"{path}: {error}") from error


def write_weights(network: nn.Module, path: Path, metadata: dict[str, str] | None = None) -> None:
    """Every float of the network, in full precision."""
    state = network.state_dict()
    floats = {name: t.cpu().contiguous() for name, t in state.items() if t.is_floating_point()}
    path.write_bytes(save(floats, metadata))


def fill(
    network: nn.Module, weights: dict[str, Tensor], path: Path, elsewhere: Collection[str] = ()
) -> None:
    """`weights` must hold every float of the network, but for the names in `elsewhere`."""
    state = network.state_dict()
    wanted = {
        (n, t.shape) for n, t in state.items() if t.is_floating_point() and n not in elsewhere
    }
    if odd := wanted ^ {(name, t.shape) for name, t in weights.items() if t.is_floating_point()}:
        raise ModelError(
            f"{path}: not this network's weights; {min(odd)[0]} is the first to differ"
        )
    network.load_state_dict(state | weights)
