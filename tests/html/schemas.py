"""Schemas that are hard to draw."""

AWKWARD = [
    "<script>document.title='run'</script>",
    "</style><img src=x>",
    "$x^2$ and $$y$$",
    'it\'s "quoted" & `ticked`',
    "a\\N]]>|{b}#35;",
    "**bold** _it_ end",
    "注文履歴",
]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def awkward_ddl():
    """Each name is a table with a leak, and its key to the target's table."""
    tables = ["CREATE TABLE orders (id int PRIMARY KEY, created_at timestamp, returned boolean);"]
    tables += [
        f"CREATE TABLE {quoted(name)} ({quoted(name)} int REFERENCES orders (id), "
        "returned_at timestamp);"
        for name in AWKWARD
    ]
    return "\n".join(tables)


def wide_ddl(tables=200):
    """Ten columns a table, all within two hops of orders. Every third child of it leaks."""
    filler = ", ".join(f"field_{number} text" for number in range(6))
    script = [
        "CREATE TABLE orders (id int PRIMARY KEY, created_at timestamp, returned boolean, "
        f"returned_at timestamp, {filler});"
    ]
    for number in range(1, tables):
        parent = "orders" if number < 100 else f"part_{number % 29 + 1}"
        clock, extra = ("size int", "returned_at timestamp")
        if number % 3:
            clock, extra = ("created_at timestamp", "colour text")
        script.append(
            f"CREATE TABLE part_{number} (id int PRIMARY KEY, {clock}, {extra}, "
            f"owner_id int REFERENCES {parent} (id), {filler});"
        )
    return "\n".join(script)
