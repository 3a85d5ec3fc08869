"""What Linux says about this processor and this process; None on other systems."""

import os
import platform
from pathlib import Path

_BF16_FLAGS = {"avx512_bf16", "amx_bf16", "bf16"}
_ISA_LIMITS = ("ONEDNN_MAX_CPU_ISA", "ATEN_CPU_CAPABILITY", "MKL_ENABLE_INSTRUCTIONS")


def describe_cpu() -> dict[str, object]:
    cpu = _fields(Path("/proc/cpuinfo"))
    flags = cpu.get("flags") or cpu.get("Features")  # x86, ARM
    limits = [f"{name}={os.environ[name]}" for name in _ISA_LIMITS if name in os.environ]
    return {
        "cpu": cpu.get("model name", platform.machine()),
        "cpu_has_bf16": not _BF16_FLAGS.isdisjoint(flags.split()) if flags else None,
        "cpu_limits": " ".join(limits) or None,
        # Other work slows PyTorch far more than it slows the pipeline, and so flatters the ratio.
        "load_average": round(os.getloadavg()[0], 2),
    }


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def peak_memory_mb(process: int | str = "self") -> int | None:
    """Resident, in millions of bytes. getrusage would also count the parent's, from before exec."""
    peak = _fields(Path(f"/proc/{process}/status")).get("VmHWM")
    return round(int(peak.split()[0]) * 1024 / 1e6) if peak else None


def _fields(path: Path) -> dict[str, str]:
    lines = path.read_text().splitlines() if path.exists() else []
    return {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
