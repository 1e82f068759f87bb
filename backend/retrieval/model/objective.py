"""What a batch's features are asked to do, under each preset."""

import torch
from torch import Tensor, nn

from .losses import Classifier, likeness_loss, place_loss
from .split import SplitTransform
from .transform import DIMENSIONS, FEATURES
from .views import Batch

REMEMBERED_VIEWS = 768
PLACE_WEIGHT, LIKENESS_WEIGHT, VECTOR_CLASS_WEIGHT = 0.7, 10.0, 0.5


class ClassObjective(nn.Module):
    """The paper's: a softmax on the features. `rivals` marks the classes of each set."""

    places, views = 32, 1
    rivals: Tensor

    def __init__(self, split: SplitTransform, rivals: Tensor) -> None:
        super().__init__()
        self.split = split
        self.register_buffer("rivals", rivals, persistent=False)
        self.by_features = Classifier(FEATURES, rivals.shape[1], sharpness=16)

    def start(self, features: Tensor, classes: Tensor) -> None:
        self.split.follow(features)
        self.by_features.start_at_means(self.split.centred(features), classes)

    def forward(self, features: Tensor, batch: Batch) -> Tensor:
        classes, sets, _ = _labels(batch, features).T
        self.split.follow(features, 0.05)
        loss: Tensor = self.by_features(self.split.centred(features), classes, self.rivals[sets])
        return loss


class PlaceObjective(ClassObjective):
    """Also trains the transform, to keep more than the classes: the place, and the features' shape.

    The features of the last few batches are remembered and transformed again, which costs next to
    nothing and gives each view many more to be told from.
    """

    places, views = 32, 2
    remembered: Tensor
    remembered_labels: Tensor

    def __init__(self, split: SplitTransform, rivals: Tensor) -> None:
        super().__init__(split, rivals)
        self.by_vectors = Classifier(DIMENSIONS, rivals.shape[1], sharpness=12)
        self.register_buffer("remembered", torch.zeros(REMEMBERED_VIEWS, FEATURES))
        self.register_buffer("remembered_labels", torch.zeros(REMEMBERED_VIEWS, 3).long())

    def start(self, features: Tensor, classes: Tensor) -> None:
        super().start(features, classes)
        self.by_vectors.start_at_means(self.split(features), classes)

    def forward(self, features: Tensor, batch: Batch) -> Tensor:
        loss, filled = super().forward(features, batch), self.remembered.any(1)
        every = torch.cat([features, self.remembered[filled]])
        labels = torch.cat([_labels(batch, features), self.remembered_labels[filled]])
        self.remembered[: len(every)] = every.detach()[:REMEMBERED_VIEWS]
        self.remembered_labels[: len(every)] = labels[:REMEMBERED_VIEWS]

        classes, sets, pictures = labels.T
        vectors = self.split(every)
        asked = (
            VECTOR_CLASS_WEIGHT * self.by_vectors(vectors, classes, self.rivals[sets])
            + PLACE_WEIGHT * place_loss(vectors, pictures)
            + LIKENESS_WEIGHT * likeness_loss(vectors, self.split.centred(every))
        )
        # These are means over every row, and only the new rows reach the network.
        total: Tensor = loss + asked * len(every) / len(features)
        return total


def _labels(batch: Batch, beside: Tensor) -> Tensor:
    columns = (batch.classes, batch.sets, batch.pictures)
    return torch.stack([torch.tensor(column, device=beside.device) for column in columns], 1)
