import subprocess
import sys

SCRIPT = """
import sys
import schemalint.probes.model
assert "matplotlib" not in sys.modules
import captum
assert captum.attr.Saliency and captum._utils.common
"""


def test_the_model_stage_loads_no_plotting_and_leaves_captum_whole():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
