import csv
import gzip
import random

import pandas as pd
import pytest

import schemalint
from schemalint import ConfigError

HEADER = ["zip", "Größe; cm", "seen", "note", "twice", "y"]


def rows():
    draw = random.Random(0)
    return [
        [f"{draw.randrange(999):05}", f"{draw.randrange(99)},50", f"{13 + i % 15}.03.2024",
         draw.choice(["NA", "a;b", 'say "hi"', "two\nlines", ""]), str(2 * y), str(y)]
        for i, y in enumerate(draw.randrange(50) for _ in range(300))
    ]  # fmt: skip


def save(path, content, encoding="utf-8"):
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "wt", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=";").writerows(content)
    return path


def load(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=";"))


def fix(source, output, **config):
    config["tables"] = {"t": {"time": False}}
    return schemalint.fix(source, target="t.y", output=output, model=False, config=config)


@pytest.mark.parametrize(("name", "encoding"), [("t.csv", "utf-8"), ("t.csv.gz", "cp1252")])
def test_the_cells_that_stay_are_spelled_as_they_were(tmp_path, name, encoding):
    source = save(tmp_path / name, [HEADER, *rows()], encoding)
    before = source.read_bytes()
    repair = fix(source, tmp_path / "out", csv={"encoding": encoding})
    repair.assert_clean()
    assert load(repair.output / name) == [[*row[:4], row[5]] for row in (HEADER, *rows())]
    assert source.read_bytes() == before


def test_a_ragged_line_is_set_aside_and_not_lost(tmp_path):
    source = save(tmp_path / "t.csv", [HEADER, *rows()[:250], ["1", "2"], *rows()[250:]])
    repair = fix(source, tmp_path / "out")
    assert (repair.output / "t.unread.txt").read_text() == "1;2\n"
    assert "t.unread.txt" in repair.notes[0]


def test_parquet_keeps_its_types(tmp_path):
    frame = pd.DataFrame({"y": range(200), "twice": range(0, 400, 2)}).sample(
        frac=1, random_state=0
    )
    frame = frame.reset_index(drop=True).assign(
        gaps=pd.array([1, None, 3, 4] * 50, "Int32"),
        day=["2024-01-02", "2024-01-03"] * 100,
        at=pd.to_datetime(["2024-01-02 10:00"] * 200).tz_localize("Europe/Paris").as_unit("ns"),
    )
    frame.to_parquet(tmp_path / "t.parquet")
    repair = fix(tmp_path / "t.parquet", tmp_path / "out")
    copy = pd.read_parquet(repair.output / "t.parquet")
    pd.testing.assert_frame_equal(copy, frame.drop(columns="twice"))


def test_rows_that_were_sorted_by_the_label_are_shuffled(tmp_path):
    frame = pd.DataFrame({"size": [i * 37 % 11 for i in range(400)], "y": [0] * 200 + [1] * 200})
    frame.to_csv(tmp_path / "t.csv")
    copy = pd.read_csv(fix(tmp_path / "t.csv", tmp_path / "out").output / "t.csv")
    assert sorted(copy.itertuples(index=False)) == sorted(frame.itertuples(index=False))
    assert 0.4 < copy.y[:200].mean() < 0.6


def test_a_clean_file_is_copied_as_it_is(tmp_path):
    source = save(tmp_path / "t.csv", [[*row[:4], row[5]] for row in (HEADER, *rows())])
    repair = fix(source, tmp_path / "out")
    assert repair.changes == ()
    assert (repair.output / "t.csv").read_bytes() == source.read_bytes()


def test_nothing_is_overwritten_or_written_among_the_sources(tmp_path):
    (data := tmp_path / "data").mkdir()
    source = save(data / "t.csv", [HEADER, *rows()])
    (tmp_path / "link").symlink_to(data)
    for output, cause in (
        (data, "already exists"),
        (source, "already exists"),
        (data / "out", "inside the source"),
        (tmp_path / "link/out", "inside the source"),
        (tmp_path / "no/out", "there is no folder"),
    ):
        with pytest.raises(ConfigError, match=cause):
            fix(data, output)
    assert list(data.iterdir()) == [source]


def test_an_interrupted_fix_leaves_nothing(tmp_path):
    def interrupt(doing, done):
        if doing.startswith("the repair"):
            raise KeyboardInterrupt

    source = save(tmp_path / "t.csv", [HEADER, *rows()])
    with pytest.raises(KeyboardInterrupt):
        schemalint.fix(
            source, target="t.y", output=tmp_path / "out", model=False, progress=interrupt
        )
    assert list(tmp_path.iterdir()) == [source]


def test_a_table_name_cannot_lead_out_of_the_folder(tmp_path):
    frame = pd.DataFrame(rows(), columns=HEADER)
    with pytest.raises(schemalint.SourceError, match="cannot name a file"):
        schemalint.fix(
            {"t": frame, "../u": frame}, target="t.y", output=tmp_path / "out", model=False
        )
    assert not list(tmp_path.iterdir())


def test_an_audit_of_the_repair_that_fails_says_so_and_leaves_nothing(tmp_path):
    def refuse(doing, done):
        if doing.startswith("the repair"):
            raise schemalint.SourceError("The disk is gone.")

    source = save(tmp_path / "t.csv", [HEADER, *rows()])
    (output := tmp_path / "out").mkdir()
    with pytest.raises(schemalint.SchemalintError, match=r"nothing was written\. The disk"):
        schemalint.fix(source, target="t.y", output=output, model=False, progress=refuse)
    assert not list(output.iterdir())
