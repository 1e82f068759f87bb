"""The network in PyTorch: on a GPU, and on a CPU that has no OpenVINO."""

from contextlib import nullcontext

import numpy as np
import torch

from ...engines.choice import wants_full_precision
from ...models.devices import fast_precision
from ...models.views import Pixels
from ...protocol import PlaneSightError
from .network import GaborCaResNet
from .transform import Floats

PICTURES_A_CALL = 32


class TorchEngine:
    """The `Engine` of a frozen network, on the device where that lies."""

    def __init__(self, network: GaborCaResNet) -> None:
        self._network, self._device = network, network.mean.device
        names = {"cpu": f"CPU ({torch.get_num_threads()} cores, PyTorch)", "mps": "Apple GPU"}
        self.description = names.get(self._device.type) or torch.cuda.get_device_name()

    def features(self, pictures: Pixels) -> Floats:
        batches = torch.tensor(np.ascontiguousarray(pictures)).split(PICTURES_A_CALL)
        precision = nullcontext() if wants_full_precision() else fast_precision(self._device)
        try:
            with torch.inference_mode(), precision:
                answers = [self._network(batch.to(self._device)) for batch in batches]
        except torch.OutOfMemoryError as error:
            raise PlaneSightError(
                "The GPU has too little free memory. Close what else uses it, or choose the CPU."
            ) from error
        return torch.cat(answers).cpu().numpy()
