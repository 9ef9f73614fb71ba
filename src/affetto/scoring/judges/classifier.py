"""A logistic regression, stored as plain numbers."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from affetto.schema import Settings


class Classifier(Settings):
    emotions: list[str]
    weights: list[list[float]]  # (emotions, cues)
    bias: list[float]

    def probabilities(self, cues: np.ndarray) -> dict[str, float]:
        odds = softmax(np.dot(self.weights, cues) + self.bias).tolist()
        return dict(zip(self.emotions, odds, strict=True))


def fit_classifier(cues: Sequence[np.ndarray], emotions: Sequence[str], c: float) -> Classifier:
    scaler = StandardScaler().fit(cues)
    model = LogisticRegression(alpha=1 / c, class_weight="balanced", max_iter=2000).fit(
        scaler.transform(cues), emotions
    )
    weights = model.coef_ / scaler.scale_
    bias = model.intercept_ - weights @ scaler.mean_
    if len(model.classes_) == 2:  # scikit-learn then gives only the second class's logit
        weights, bias = np.pad(weights, ((1, 0), (0, 0))), np.pad(bias, (1, 0))
    return Classifier(
        emotions=model.classes_.tolist(), weights=weights.tolist(), bias=bias.tolist()
    )
