"""captum's Integrated Gradients, without the rest of captum.

Its packages import every method, and matplotlib with them, which takes longer than attributing.
"""

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any

_MODULE = "captum.attr._core.integrated_gradients"


def _load() -> Any:
    if "captum" in sys.modules:
        return import_module(_MODULE)
    try:
        for package in ("captum", "captum.attr"):
            if spec := find_spec(package):
                sys.modules[package] = module_from_spec(spec)  # its __init__ is not run
        return import_module(_MODULE)
    finally:  # so that a later `import captum` gives the whole package
        for name in [name for name in sys.modules if name.partition(".")[0] == "captum"]:
            del sys.modules[name]


IntegratedGradients = _load().IntegratedGradients
