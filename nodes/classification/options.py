"""Setting types that nodes can import without loading a numerical library."""

from typing import Literal

ClassifierMethod = Literal["forest", "svm", "logistic", "elastic-net", "knn", "boosting", "lda"]
"""The classifier types. `classifiers.fit_classifier` has a case for each."""
