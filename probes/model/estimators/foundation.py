"""TabPFN and TabICL. We find the weights, so neither package ever starts a login of its own."""

import warnings
from functools import cache, partial
from pathlib import Path

from schemalint.errors import ConfigError, needs_extra
from schemalint.probes.model.estimators.learner import Limits, Recipe

# By head, and whether it classifies: the repository and file that its package uses for v2.
WEIGHTS = {
    ("tabpfn", True): ("Prior-Labs/TabPFN-v2-clf", "tabpfn-v2-classifier-finetuned-zk73skhh.ckpt"),
    ("tabpfn", False): ("Prior-Labs/TabPFN-v2-reg", "tabpfn-v2-regressor.ckpt"),
    ("tabicl", True): ("jingang/TabICL", "tabicl-classifier-v2-20260212.ckpt"),
    ("tabicl", False): ("jingang/TabICL", "tabicl-regressor-v2-20260212.ckpt"),
}
_TABPFN = Limits(features=500, rows=10_000, classes=10)
_TABPFN_ON_CPU = Limits(features=100, rows=1000, classes=10)  # it refuses more rows there
_TABICL = Limits(features=100, rows=48_000)  # it splits many classes by itself


def tabpfn(checkpoint: str | None, classes: int, seed: int, device: str) -> Recipe:
    with needs_extra("tabpfn", "The head tabpfn"):
        from tabpfn import TabPFNClassifier, TabPFNRegressor
    warnings.filterwarnings("ignore", "Running on CPU with more than")
    make = partial(
        TabPFNClassifier if classes else TabPFNRegressor,
        **_settings("tabpfn", checkpoint, classes, seed, device),
    )
    return Recipe(make, _TABPFN_ON_CPU if device == "cpu" else _TABPFN, is_large=True)


def tabicl(checkpoint: str | None, classes: int, seed: int, device: str) -> Recipe:
    with needs_extra("tabicl", "The head tabicl"):
        from tabicl import TabICLClassifier, TabICLRegressor
    make = partial(
        TabICLClassifier if classes else TabICLRegressor,
        allow_auto_download=False,
        **_settings("tabicl", checkpoint, classes, seed, device),
    )
    return Recipe(make, _TABICL, is_large=True)


def _settings(
    head: str, checkpoint: str | None, classes: int, seed: int, device: str
) -> dict[str, object]:
    path = Path(checkpoint).expanduser() if checkpoint else download(head, classes > 0)
    if not path.is_file():
        raise ConfigError(f"There is no checkpoint at {path}.")
    return {
        "model_path": path.absolute(),
        "device": device,
        "random_state": seed % 2**32,
        "n_estimators": 1 if device == "cpu" else 8,
    }


@cache
def download(head: str, classifies: bool) -> Path:
    from huggingface_hub import hf_hub_download

    repository, file = WEIGHTS[head, classifies]
    try:
        return Path(hf_hub_download(repository, file))
    except Exception as error:  # the hub's own errors, and those of its HTTP client
        raise ConfigError(
            f"The weights of {head} are not cached and could not be downloaded "
            f"({type(error).__name__}). Fetch {file} from {repository} on Hugging Face, "
            f"and give the head as {head}:checkpoint=PATH."
        ) from error
