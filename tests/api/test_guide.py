import re
import shutil

from tests.api.conftest import SHOP


def test_the_examples_of_the_guide_run(shop, tmp_path, capsys):
    shutil.copytree(shop, tmp_path, dirs_exist_ok=True)
    shutil.copy(SHOP / "schemalint.toml", tmp_path)
    guide = (SHOP.parents[1] / "docs/api.md").read_text()
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL)), names)
    names["test_the_features_do_not_leak"]()
    assert "orders.returned_at" in set(names["findings"]["columns"])
    assert "invoices.reminders_sent" in capsys.readouterr().out
