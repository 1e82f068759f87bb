"""What training asks of vectors: to tell classes apart, and to know a place in another view."""

import torch
from torch import Tensor, nn
from torch.nn import functional

UNLABELLED = -1
PLACE_TEMPERATURE = 0.07


class Classifier(nn.Module):
    """A softmax over the cosines to each class's direction, which is what a search compares."""

    def __init__(self, size: int, classes: int, sharpness: float) -> None:
        super().__init__()
        self.directions = nn.Parameter(torch.randn(classes, size) / size**0.5)
        self.bias = nn.Parameter(torch.zeros(classes))
        self.sharpness = sharpness

    def start_at_means(self, rows: Tensor, classes: Tensor) -> None:
        """Point each class that is present at its own rows, so that early steps undo nothing."""
        with torch.no_grad():
            for label in classes[classes != UNLABELLED].unique():
                mean = rows[classes == label].mean(0)
                self.directions[label] = functional.normalize(mean, dim=0)

    def forward(self, rows: Tensor, classes: Tensor, rivals: Tensor | None = None) -> Tensor:
        """The loss. `rivals` marks, for each row, the classes of its own set: the rest stay out."""
        logits = functional.normalize(rows) @ functional.normalize(self.directions).T
        logits = self.sharpness * logits + self.bias
        if rivals is not None:
            logits = logits.masked_fill(~rivals, -1e4)
        total = functional.cross_entropy(logits, classes, ignore_index=UNLABELLED, reduction="sum")
        return total / (classes != UNLABELLED).sum().clamp(min=1)


def place_loss(vectors: Tensor, pictures: Tensor) -> Tensor:
    """Rows 2n and 2n + 1 show one place, and each must pick the other out of all the rest.

    `pictures` numbers each row's picture: its further views are neither right nor wrong.
    """
    rows = torch.arange(len(vectors), device=vectors.device)
    partners = rows ^ 1
    left_out = (pictures[:, None] == pictures) & (partners[:, None] != rows)
    logits = (vectors @ vectors.T / PLACE_TEMPERATURE).masked_fill(left_out, -1e4)
    return functional.cross_entropy(logits, partners)


def likeness_loss(vectors: Tensor, teacher: Tensor) -> Tensor:
    """How far the cosines between vectors stray from those between the teacher's rows."""
    teacher = functional.normalize(teacher.detach())
    return functional.mse_loss(vectors @ vectors.T, teacher @ teacher.T)
