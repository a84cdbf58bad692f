import pytest

from schemalint.sources.ddl import read_ddl
from schemalint.sources.inference import infer_structure


@pytest.fixture
def infer(tmp_path):
    def run(declared_times=(), from_files=False, **tables):
        path = tmp_path / "schema.sql"
        path.write_text("".join(f"CREATE TABLE {name} ({body});" for name, body in tables.items()))
        schema = read_ddl([path], "postgres")
        for table in schema.tables.values() if from_files else ():
            for column in table.columns.values():
                column.nullable = None
        infer_structure(schema, declared_times)
        return schema.tables

    return run


@pytest.mark.parametrize(
    ("name", "body", "key"),
    [
        ("orders", "user_id int, id int", ("id",)),
        ("movies", "movieId int", ("movieId",)),
        ("dim_customer", "customer_key int", ("customer_key",)),
        ("order_items", "order_id int, item_id int", ()),
        ("results", "race_id int, number int", ()),
    ],
)
def test_primary_key(infer, name, body, key):
    table = infer(**{name: body})[name]
    assert (table.primary_key, table.primary_key_inferred) == (key, bool(key))


@pytest.mark.parametrize(
    ("column", "parent"),
    [
        ("user_id int", "users"),
        ("UserID bigint", "users"),
        ("userid float", "users"),
        ("owner_user_id int", "users"),
        ("category_id int", "categories"),
        ("emp_no int", "employees"),
        ("parent_id int", "posts"),
        ("user_id text", None),
        ("user_ids int", None),
        ("user_number int", None),
        ("legacy_post_id int", None),
        ("paid int", None),
        ("target_user_id int, target_user_type text", None),
    ],
)
def test_foreign_key(infer, column, parent):
    tables = infer(
        users="id int",
        categories="category_id int",
        employees="emp_no int PRIMARY KEY",
        posts=f"id int, {column}",
    )
    found = [(key.references, key.inferred) for key in tables["posts"].foreign_keys]
    assert found == ([(parent, True)] if parent else [])
    assert not tables["categories"].foreign_keys


def test_declared_key_is_kept(infer):
    tables = infer(users="id int", staff="id int", posts="user_id int REFERENCES staff (id)")
    assert [(k.references, k.inferred) for k in tables["posts"].foreign_keys] == [("staff", False)]


@pytest.mark.parametrize(
    ("name", "body", "time"),
    [
        ("users", "birth_date date NOT NULL, updated_at timestamp NOT NULL", None),
        ("users", "email_sent_at timestamp, last_login_at timestamp NOT NULL", None),
        ("users", "updated_at timestamp, created_at timestamp", "created_at"),
        ("users", "created_at text", "created_at"),
        ("users", "created_by text, time_zone text", None),
        ("invoices", "due_date date NOT NULL, invoice_date date", "invoice_date"),
        ("orders", "account_created_at date, order_date date", "order_date"),
        ("orders", "shipped_at timestamp", None),
        ("payments", "paid_at timestamp NOT NULL", "paid_at"),
        ("races", "date date", "date"),
    ],
)
def test_time_column(infer, name, body, time):
    table = infer(**{name: body})[name]
    assert (table.time_column, table.time_inferred) == (time, bool(time))


def test_outcome_in_a_file_dates_only_its_own_event(infer):
    tables = infer(from_files=True, refunds="refunded_at date", orders="refunded_at date")
    assert [table.time_column for table in tables.values()] == ["refunded_at", None]


def test_declared_absence_of_time_is_kept(infer):
    assert infer(["users"], users="created_at date")["users"].time_column is None


@pytest.mark.parametrize(
    ("name", "body", "time"),
    [
        ("bestellungen", "geaendert_am date, lieferdatum date, bestelldatum date", "bestelldatum"),
        ("kunden", "geburtsdatum date NOT NULL, erstellt_am date", "erstellt_am"),
        ("pedidos", "fecha_entrega date, fecha_pedido date", "fecha_pedido"),
        ("clientes", "fecha_nacimiento date NOT NULL, fecha_actualizacion date NOT NULL", None),
        (
            "commandes",
            "montant int, quantite int, prix int, date_livraison date, date_de_commande date",
            "date_de_commande",
        ),
        ("factures", "date_echeance date NOT NULL, cree_le date", "cree_le"),
        ("pagamentos", "data_vencimento date NOT NULL, criado_em date", "criado_em"),
        ("vendas", "atualizado_em date, data_venda date", "data_venda"),
    ],
)
def test_time_column_in_other_languages(infer, name, body, time):
    assert infer(**{name: body})[name].time_column == time


@pytest.mark.parametrize(
    ("column", "parent"),
    [
        ("artist int", "artist"),
        ("type int", "song_type"),
        ("created_by int", "users"),
        ("partner_id int", "res_partner"),
        ("artist text", None),
        ("artists int", None),
        ("external_artist_id int", None),
    ],
)
def test_loose_names_count_only_where_keys_are_not_declared(infer, column, parent):
    parents = dict.fromkeys(("artist", "song_type", "users", "res_partner"), "id int PRIMARY KEY")
    found = infer(**parents, song=f"id int, {column}")["song"].foreign_keys
    assert [key.references for key in found] == ([parent] if parent else [])
    declaring = dict.fromkeys("ab", "x int REFERENCES users")
    assert not infer(**parents, **declaring, song=f"id int, {column}")["song"].foreign_keys


@pytest.mark.parametrize(
    ("body", "time"),
    [
        ("published {now}", "published"),
        ("approved_at {now}", "approved_at"),
        ("first_seen {now}", "first_seen"),
        ("published {now}, created_at timestamp", "created_at"),
        ("updated {now}", None),
        ("last_seen {now}", None),
        ("published {now} ON UPDATE now()", None),
        ("expires_at {now} + interval '1 day'", None),
        ("approved_at timestamp DEFAULT now()", None),
    ],
)
def test_a_required_time_that_defaults_to_now(infer, body, time):
    body = body.format(now="timestamp NOT NULL DEFAULT now()")
    assert infer(person=body)["person"].time_column == time


@pytest.mark.parametrize(
    ("body", "parents"),
    [
        ("ap_id text", ["activity"]),
        ("ap_id text, n int, UNIQUE (ap_id, n)", ["activity"]),
        ("ap_id text UNIQUE", []),
        ("ap_id text, CONSTRAINT one UNIQUE (ap_id)", []),
        ("ap_id text); CREATE UNIQUE INDEX one ON post USING btree (ap_id", []),
        ("activity_id text UNIQUE", ["activity"]),
        ("activity_id text REFERENCES elsewhere (id)", []),
    ],
)
def test_a_unique_namesake_of_a_natural_key_is_no_link(infer, body, parents):
    post = infer(activity="ap_id text PRIMARY KEY", post=body)["post"]
    assert [key.references for key in post.foreign_keys] == parents
