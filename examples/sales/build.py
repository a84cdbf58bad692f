"""Write seeded sales documents and their items as CSV tables: python build.py [FOLDER]"""

import csv
import sys
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

Row = dict[str, Any]

SEED = 0
OPENED = datetime(2023, 1, 1)
REGIONS = ("north", "east", "south", "west")
SEGMENTS = ("retail", "wholesale", "industry")
FAMILIES = ("pumps", "valves", "seals", "motors", "hoses")
OFFICES = ("O1", "O2", "O3", "O4")
TERMS = ("EXW", "FCA", "CPT", "DAP")
PLANTS = ("P1", "P2", "P3", "P4", "P5")


def usually(random: Random, values: tuple[str, ...], index: int, chance: float) -> str:
    return values[index % len(values)] if random.random() < chance else random.choice(values)


def make_tables(random: Random) -> dict[str, list[Row]]:
    customers: list[Row] = [
        {"id": i, "region": random.choice(REGIONS), "segment": random.choice(SEGMENTS)}
        for i in range(1, 301)
    ]
    products: list[Row] = [
        {"id": i, "family": random.choice(FAMILIES), "weight": round(random.uniform(1, 80), 1)}
        for i in range(1, 81)
    ]
    documents: list[Row] = []
    items: list[Row] = []
    for number in range(1, 2001):
        customer = random.choice(customers)
        created_at = OPENED + timedelta(hours=8 * number, minutes=random.randrange(400))
        # A clerk fills in the office, the terms and the plants together, after the order arrives.
        office = usually(random, OFFICES, REGIONS.index(customer["region"]), 0.6)
        habit = SEGMENTS.index(customer["segment"])
        terms = usually(random, TERMS, random.choice([habit, OFFICES.index(office)]), 0.85)
        documents.append(
            {
                "id": number,
                "customer_id": customer["id"],
                "created_at": created_at,
                "channel": random.choice(("web", "phone", "edi")),
                "office": office,
                "terms": terms,
            }
        )
        for product in random.sample(products, random.randint(1, 4)):
            is_local = random.random() < 0.7
            near = OFFICES.index(office) if is_local else FAMILIES.index(product["family"])
            items.append(
                {
                    "id": len(items) + 1,
                    "document_id": number,
                    "product_id": product["id"],
                    "created_at": created_at,
                    "quantity": random.randint(1, 50),
                    "plant": usually(random, PLANTS, near, 0.85),
                    "terms": usually(random, TERMS, TERMS.index(terms), 0.95),
                }
            )
    return {"customers": customers, "products": products, "documents": documents, "items": items}


def build(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in make_tables(Random(SEED)).items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    build(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "data")
