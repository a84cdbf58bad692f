"""Write the shop's seeded rows as CSV tables: python build.py [FOLDER]"""

import csv
import sys
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

Row = dict[str, Any]

SEED = 0
OPENED = datetime(2023, 1, 1)
EXPORTED = datetime(2025, 1, 1)
RETURN_RATES = {"shoes": 0.25, "clothes": 0.18, "kitchen": 0.06, "books": 0.02}


@dataclass
class Customer:
    """A row, and the habits that no table records."""

    row: Row
    appetite: float
    fussiness: float
    days_to_pay: float


def after(time: datetime, days: float) -> datetime:
    return time + timedelta(seconds=round(days * 86400))


def so_far(time: datetime) -> datetime | None:
    """An export holds no event that is yet to happen."""
    return time if time < EXPORTED else None


def make_customers(random: Random, count: int) -> list[Customer]:
    customers = []
    for number, day in enumerate(sorted(random.uniform(0, 600) for _ in range(count)), 1):
        limit = random.choice([500, 1000, 2500, 5000])
        row = {
            "id": number,
            "created_at": after(OPENED, day),
            "region": random.choice(["north", "east", "south", "west"]),
            "credit_limit": limit,
            "total_returns": 0,
        }
        days_to_pay = random.uniform(20, 36) - limit / 400
        customers.append(Customer(row, random.expovariate(1), random.uniform(0, 2), days_to_pay))
    return customers


def make_products(random: Random, count: int) -> list[Row]:
    return [
        {
            "id": number,
            "category": random.choice(list(RETURN_RATES)),
            "list_price": round(random.uniform(5, 150), 2),
        }
        for number in range(1, count + 1)
    ]


def visits(random: Random, customers: list[Customer], count: int) -> list[tuple[Customer, Row]]:
    """New rows in time order, each after its customer signed up."""
    days = {each.row["id"]: (EXPORTED - each.row["created_at"]).days for each in customers}
    weights = [each.appetite * days[each.row["id"]] for each in customers]
    events = [
        (after(each.row["created_at"], random.uniform(0, days[each.row["id"]])), each)
        for each in random.choices(customers, weights, k=count)
    ]
    events.sort(key=lambda event: event[0])
    return [
        (customer, {"id": number, "customer_id": customer.row["id"], "created_at": time})
        for number, (time, customer) in enumerate(events, 1)
    ]


def make_orders(
    random: Random, customers: list[Customer], products: list[Row], count: int
) -> tuple[list[Row], list[Row]]:
    orders: list[Row] = []
    refunds: list[Row] = []
    for customer, order in visits(random, customers, count):
        product = random.choice(products)
        quantity, discount = random.randint(1, 4), random.choice([0.0, 0.0, 0.1, 0.3, 0.5])
        returned_at = None
        if random.random() < (RETURN_RATES[product["category"]] + discount) * customer.fussiness:
            returned_at = so_far(after(order["created_at"], random.uniform(2, 21)))
        if returned_at:
            customer.row["total_returns"] += 1
            amount = round(product["list_price"] * quantity * (1 - discount), 2)
            refunds.append({"id": len(refunds) + 1, "order_id": order["id"], "amount": amount})
        order.update(product_id=product["id"], quantity=quantity, discount=discount)
        order.update(returned=returned_at is not None, returned_at=returned_at)
        orders.append(order)
    return orders, refunds


def make_invoices(random: Random, customers: list[Customer], count: int) -> list[Row]:
    invoices = []
    for customer, invoice in visits(random, customers, count):
        finalized_at = so_far(after(invoice["created_at"], random.uniform(0, 2)))
        due_at = paid_at = None
        reminders = 0
        if finalized_at:
            due_at = after(finalized_at, 30)
            paid_at = so_far(after(finalized_at, random.gammavariate(5, customer.days_to_pay / 5)))
            reminders = max(0, ((paid_at or EXPORTED) - due_at).days // 7 + 1)
        amount = round(random.lognormvariate(5, 0.8), 2)
        invoice.update(finalized_at=finalized_at, due_at=due_at, amount=amount)
        invoice.update(paid_at=paid_at, reminders_sent=reminders)
        invoices.append(invoice)
    return invoices


def build(folder: Path, seed: int = SEED) -> None:
    random = Random(seed)
    customers, products = make_customers(random, 800), make_products(random, 60)
    orders, refunds = make_orders(random, customers, products, 4000)
    tables = {
        "customers": [customer.row for customer in customers],
        "products": products,
        "orders": orders,
        "refunds": refunds,
        "invoices": make_invoices(random, customers, 2500),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    build(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "data")
