"""Heads other than the default, all with scikit-learn's interface: ours by name, or a user's."""

import inspect
from functools import partial

from schemalint.errors import ConfigError, needs_extra
from schemalint.model.predictor import Part
from schemalint.probes.model.estimators.foundation import tabicl, tabpfn
from schemalint.probes.model.estimators.learner import Learner, Limits, Recipe
from schemalint.probes.model.plugins import blamed_on, import_object


def load_learner(part: Part, classes: int, seed: int, device: str) -> Learner:
    if part.is_imported:
        recipe = _imported(part, classes)
    elif part.kind == "trees":
        recipe = _trees(classes, seed)
    else:
        load = {"tabpfn": tabpfn, "tabicl": tabicl}[part.kind]
        recipe = load(part.checkpoint, classes, seed, device)
    return Learner(part.name, recipe, classes, seed)


def _trees(classes: int, seed: int) -> Recipe:
    with needs_extra("probes", "The head trees"):
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
    kind = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    make = partial(
        kind,
        max_iter=60,
        max_leaf_nodes=15,
        max_bins=63,
        l2_regularization=1.0,
        early_stopping=False,
        random_state=seed % 2**32,
    )
    return Recipe(make, Limits(features=200))


def _imported(part: Part, classes: int) -> Recipe:
    """An estimator, which is copied for each fit, or a class or function that makes one."""
    with needs_extra("probes", f"The head {part.name}"):
        from sklearn.base import clone
    found = import_object(part.kind)
    with blamed_on(f"The head {part.name}"):
        if hasattr(found, "fit") and not isinstance(found, type):
            make = partial(clone, found, safe=False)
        elif "classes" in inspect.signature(found).parameters:
            make = partial(found, classes=classes)
        else:
            make = partial(found)
        estimator = make()
    needed = "predict_proba" if classes else "predict"
    if not (hasattr(estimator, "fit") and hasattr(estimator, needed)):
        task = "classification" if classes else "regression"
        raise ConfigError(f"For a {task} task, the head {part.name} needs fit and {needed}.")
    return Recipe(make, Limits())
