"""A stand-in for torch's CUDA graphs, on the CPU: it replays operators on the same memory."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

_HOST_COPIES = (torch.ops.aten.lift_fresh.default, torch.ops.aten._local_scalar_dense.default)


class Graph(TorchDispatchMode):
    replays = 0

    def capture_begin(self, capture_error_mode):
        assert capture_error_mode == "thread_local"
        self._steps = []
        self.__enter__()

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        if operator in _HOST_COPIES:
            raise RuntimeError(f"operation not permitted when stream is capturing: {operator}")
        results = operator(*arguments, **options or {})
        if not operator.is_view:
            self._steps.append((operator, arguments, options or {}, results))
        return results

    def capture_end(self):
        self.__exit__(None, None, None)

    def replay(self):
        Graph.replays += 1
        for operator, arguments, options, results in self._steps:
            fresh = tree_leaves(operator(*arguments, **options))
            for held, new in zip(tree_leaves(results), fresh, strict=True):
                if isinstance(held, torch.Tensor) and held.data_ptr() != new.data_ptr():
                    held.copy_(new)
