"""The state of an unfinished run, kept beside the model that it will become."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from ..models.weights import write_whole
from ..protocol import PlaneSightError


class Findings(Protocol):
    """What a run learns about its data, and so must keep with its networks."""

    def state_dict(self) -> dict[str, Tensor]: ...

    def load_state_dict(self, state: dict[str, Tensor]) -> None: ...


def checkpoint_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.checkpoint")


@dataclass
class Checkpoint:
    """Saves and restores the networks, their optimisers and what has been mined."""

    path: Path
    fingerprint: str
    networks: nn.Module
    optimisers: list[torch.optim.Optimizer]
    findings: Findings | None = None

    def save(self, step: int) -> None:
        tensors = {f"networks/{key}": value for key, value in self.networks.state_dict().items()}
        for number, optimiser in enumerate(self.optimisers):
            for parameter, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{parameter}/{key}": value for key, value in state.items()}
        if self.findings:
            tensors |= self.findings.state_dict()
        packed = {key: value.cpu().contiguous() for key, value in tensors.items()}
        write_whole(self.path, save(packed, {"run": self.fingerprint, "step": str(step)}))

    def restore(self) -> int:
        """Load the saved state, if there is one, and return the number of steps already taken."""
        if not self.path.exists():
            return 0
        try:
            with safe_open(self.path, "numpy") as file:
                header = file.metadata() or {}
        except SafetensorError:
            header = {}
        if header.get("run") != self.fingerprint:
            raise PlaneSightError(
                f"{self.path}: this is left from a run with other data or settings. "
                "Delete it to start afresh, or choose another output."
            )
        tensors = load_file(self.path)
        self.networks.load_state_dict(_under("networks", tensors))
        for number, optimiser in enumerate(self.optimisers):
            saved = _under(str(number), tensors)
            parameters = {key.split("/")[0] for key in saved}
            state = {int(parameter): _under(parameter, saved) for parameter in parameters}
            optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
            # A fused optimiser pairs values by their place in memory, which a file does not keep.
            for parameter, moments in optimiser.state.items():
                for name, value in moments.items():
                    if value.ndim:
                        moments[name] = torch.empty_like(parameter).copy_(value)
        if self.findings:
            self.findings.load_state_dict(tensors)
        return int(header["step"])


def _under(folder: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    prefix = f"{folder}/"
    return {key[len(prefix) :]: value for key, value in tensors.items() if key.startswith(prefix)}
