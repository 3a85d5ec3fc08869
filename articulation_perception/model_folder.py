"""Finding, checking and completing model folders."""

import hashlib
import json
import os
import shutil
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from articulation_perception.calibration import Calibration
from articulation_perception.errors import ModelError
from articulation_perception.io.files import write_atomically

FORMAT_VERSION = 1
MANIFEST = "model.json"
TRUNK = "trunk.onnx"
HEADS = "opdformer.onnx"
WEIGHTS = "weights.safetensors"
FORMNET = "formnet.onnx"
FORMNET_WEIGHTS = "formnet.safetensors"
ENCODER = "encoder.safetensors"
CARD = "README.md"

ENCODER_REPOSITORY = "facebook/dinov2-small"
ENCODER_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
ENCODER_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"

_PACKAGE = Path(__file__).parent
# Installed, the models are inside the package; in a checkout they are beside it.
SHIPPED = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"


@dataclass(frozen=True)
class Model:
    folder: Path
    sha256: dict[str, str]
    calibration: Calibration

    @property
    def has_formnet(self) -> bool:
        """FormNet reads the trunk's features, so a newly trained detector is without one."""
        return FORMNET in self.sha256


def find(model: str | Path) -> Model:
    """Read the manifest of a shipped model, by name, or of a folder."""
    shipped = sorted(path.parent.name for path in SHIPPED.glob(f"*/{MANIFEST}"))
    folder = SHIPPED / model if model in shipped else Path(model).expanduser()
    if not folder.is_dir():
        raise ModelError(f"{model}: neither a folder nor a shipped model ({', '.join(shipped)})")
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] != FORMAT_VERSION:
            raise ModelError(
                f"{path}: format {manifest['format']}, but this version reads {FORMAT_VERSION}"
            )
        listed = manifest["sha256"]
        sha256 = {name: listed[name] for name in _trained_files(FORMNET in listed)}
        if ENCODER in listed:
            sha256[ENCODER] = listed[ENCODER]
        return Model(folder, sha256, Calibration(**manifest["calibration"]))
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path}: not a model's manifest ({error!r})") from error


def cache_folder() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "articulation_perception"


def load(model: str | Path) -> Model:
    """The model as a checked, self-contained folder: itself, or a completed copy in the cache."""
    found = find(model)
    for name in _trained_files(found.has_formnet):
        _check(found.folder / name, found.sha256[name])
    if ENCODER not in found.sha256:
        return found
    if not (found.folder / ENCODER).exists():
        key = hashlib.sha256("".join(found.sha256.values()).encode()).hexdigest()[:16]
        copy = Model(cache_folder() / key, found.sha256, found.calibration)
        if any(_fault(copy.folder / name, sha256) for name, sha256 in copy.sha256.items()):
            _copy_complete(found, copy.folder)
        return copy
    _check(found.folder / ENCODER, found.sha256[ENCODER])
    return found


def prepare(model: str | Path, target: Path) -> None:
    """Write a folder that runs with no network and no cache."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise ModelError(f"{target}: exists already; name a new or empty folder")
    _copy_complete(find(model), target)


def copy_detector(model: Model, target: Path) -> None:
    """Begin a new folder with the model's trunk and OpdFormer."""
    target.mkdir(exist_ok=True)
    for name in _trained_files(with_formnet=False):
        shutil.copyfile(model.folder / name, target / name)


def write_manifest(folder: Path, calibration: Calibration) -> None:
    names = _trained_files((folder / FORMNET_WEIGHTS).exists())
    sha256 = {name: _sha256(folder / name) for name in names}
    # A graph names the files that hold its weights, and a published network's has no DINOv2.
    if ENCODER.encode() in (folder / TRUNK).read_bytes():
        sha256[ENCODER] = ENCODER_SHA256
    manifest = {"format": FORMAT_VERSION, "sha256": sha256, "calibration": asdict(calibration)}
    write_atomically(folder / MANIFEST, f"{json.dumps(manifest, indent=2)}\n".encode())


def encoder_file(folder: Path | None = None) -> Path:
    """The published encoder: the copy in `folder`, or else a download that is made once."""
    if folder and (folder / ENCODER).exists():
        return _check(folder / ENCODER, ENCODER_SHA256)
    way_out = (
        "run `articulation-perception prepare FOLDER` on a machine with a network, copy that "
        "folder here and give it as the model"
    )
    return _check(download_encoder(ENCODER_REPOSITORY, way_out, ENCODER_REVISION), ENCODER_SHA256)


def download_encoder(repository: str, way_out: str, revision: str | None = None) -> Path:
    """Its weights, from the hub's cache. `way_out` is the advice if that fails."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import constants, hf_hub_download

    # Its HTTP library overflows on a timeout of over 24 days, which is how "never" is set.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 3600)
    try:
        path = hf_hub_download(repository, "model.safetensors", revision=revision, token=False)
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        raise ModelError(
            f"cannot download the encoder {repository} from huggingface.co "
            f"({type(error).__name__}); {way_out}"
        ) from error
    return Path(path)


def _trained_files(with_formnet: bool) -> tuple[str, ...]:
    return (TRUNK, HEADS, WEIGHTS, *((FORMNET, FORMNET_WEIGHTS) if with_formnet else ()))


def _copy_complete(model: Model, target: Path) -> None:
    sources = {
        name: encoder_file(model.folder) if name == ENCODER else _check(model.folder / name, sha256)
        for name, sha256 in model.sha256.items()
    }
    if (model.folder / CARD).exists():
        sources[CARD] = model.folder / CARD
    sources[MANIFEST] = model.folder / MANIFEST
    try:
        target.mkdir(parents=True, exist_ok=True)
        # Each file appears whole, so two nodes may fill the cache at once.
        with tempfile.TemporaryDirectory(dir=target) as staging:
            for name, source in sources.items():
                shutil.copyfile(source, Path(staging) / name)
            for name in sources:
                (Path(staging) / name).replace(target / name)
    except OSError as error:
        raise ModelError(f"{target}: cannot write the model there: {error.strerror}") from error


def _sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


def _fault(path: Path, sha256: str) -> str | None:
    try:
        return None if _sha256(path) == sha256 else "truncated, damaged or from another model"
    except OSError as error:
        return error.strerror


def _check(path: Path, sha256: str) -> Path:
    if fault := _fault(path, sha256):
        raise ModelError(f"{path}: {fault}")
    return path
