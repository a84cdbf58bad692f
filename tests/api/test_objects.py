"""SQLAlchemy's and RelBench's objects as sources."""

import shutil

import pandas as pd
import pytest
import relbench
import sqlalchemy as sa
from relbench.base import AutoCompleteTask, Dataset, EntityTask, Table, TaskType
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

import schemalint
from schemalint import SourceError
from tests.sources.test_relbench import dataset  # noqa: F401

TARGET = "orders.returned"


class Base(DeclarativeBase):
    pass


class Order(Base):
    __tablename__ = "orders"
    id: Mapped[int] = mapped_column(primary_key=True)
    returned: Mapped[bool]
    returned_at = mapped_column(sa.DateTime)


class Refund(Base):
    __tablename__ = "refunds"
    id: Mapped[int] = mapped_column(primary_key=True)
    order_id: Mapped[int] = mapped_column(sa.ForeignKey("orders.id"))


def leaks(report):
    return [(leak.task, leak.rule, leak.severity, leak.columns) for leak in report.leaks]


@pytest.mark.parametrize("models", [Base, Base.metadata])
def test_a_finding_in_models_points_at_their_line(models):
    report = schemalint.check(models, target=TARGET)
    [leak] = [leak for leak in report.leaks if leak.rule == "target-designated"]
    assert leak.location.excerpt.strip() == "returned_at = mapped_column(sa.DateTime)"


def test_models_declare_the_keys_of_frames(frames):
    report = schemalint.audit([Base, frames], target=TARGET, model=False)
    assert [key.inferred for key in report.schema.tables["refunds"].foreign_keys] == [False]
    assert report.tasks[0].labels
    assert report.sources == ("<MetaData>", "<frames>")


def test_empty_metadata_is_refused():
    with pytest.raises(SourceError, match="has no tables"):
        schemalint.check(sa.MetaData())


@pytest.mark.parametrize(
    ("url", "pool"), [("sqlite:///a.db", None), ("sqlite://", None), ("sqlite://", sa.StaticPool)]
)
def test_an_engine_is_audited_and_left_as_it_was(frames, url, pool):
    engine = sa.create_engine(url, poolclass=pool)
    orders = frames["orders"].head(600)
    orders.astype({"created_at": "M8[us]", "returned_at": "M8[us]"}).to_sql("orders", engine)
    with engine.connect() as connection:
        connection.exec_driver_sql("UPDATE orders SET quantity = 9")
        report = schemalint.audit(engine, target=TARGET, model=False)
        assert connection.exec_driver_sql("SELECT min(quantity) FROM orders").scalar() == 9
    assert sum(report.tasks[0].labels.labelled.values()) == 600
    if engine.url.database:
        assert leaks(schemalint.audit(engine.url, target=TARGET, model=False)) == leaks(report)
    engine.dispose()


def test_an_engine_for_a_missing_file_does_not_create_it(tmp_path):
    with pytest.raises(SourceError, match="no SQLite file"):
        schemalint.check(sa.create_engine("sqlite:///absent.db"))
    assert not (tmp_path / "absent.db").exists()


def test_a_data_set_and_its_task_are_read_as_the_folder_is(dataset):  # noqa: F811
    loaded = relbench.load_dataset(dataset)
    assert schemalint.check(loaded).to_json() == schemalint.check(dataset).to_json()
    by_name = schemalint.check(dataset, task="forecast")
    assert schemalint.check(loaded.load_task("forecast")).to_json() == by_name.to_json()
    assert [each.task.name for each in by_name.tasks] == ["forecast"]


def test_a_task_from_another_folder_and_changes_to_it_count(dataset, tmp_path):  # noqa: F811
    shutil.copytree(dataset / "tasks/autocomplete", tmp_path / "mine/forecast")
    task = relbench.load_dataset(dataset).load_task(tmp_path / "mine/forecast")
    assert not schemalint.check(task).leaks
    task.remove_columns.clear()
    assert [str(leak.columns[0]) for leak in schemalint.check(task).leaks] == ["sales.refunded_at"]


class Shops(Dataset):
    def __init__(self, stored):
        self.make_db = stored.make_db
        self.val_timestamp, self.test_timestamp = stored.val_timestamp, stored.test_timestamp


class Area(EntityTask):
    task_type, timedelta = TaskType.REGRESSION, pd.Timedelta(days=5)
    entity_table, entity_col, time_col, target_col = "shops", "shop", "at", "y"

    def make_table(self, db, timestamps):
        rows = db.table_dict["shops"].df.merge(pd.DataFrame({"at": timestamps}), how="cross")
        return Table(rows.rename(columns={"area": "y"}), {"shop": "shops"}, None, "at")


def test_a_data_set_and_tasks_that_are_defined_in_python(dataset):  # noqa: F811
    own = Shops(relbench.load_dataset(dataset))
    stored = schemalint.read_schema(dataset).to_dicts()
    for given in (own, own.get_db()):
        assert schemalint.read_schema(given).to_dicts() == stored
    price = AutoCompleteTask(own, TaskType.REGRESSION, "sales", "price")
    assert [str(leak.columns[0]) for leak in schemalint.check(price).leaks] == ["sales.refunded_at"]
    [result] = schemalint.audit(Area(own), model=False).tasks
    assert (result.task.name, result.labels.labelled["test"]) == ("Area", 12)
