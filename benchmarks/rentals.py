"""A seeded car hire company: ten tables, with the leaks that such a database grows by itself.

The target is whether a car comes back late. It is given away by `rentals.returned_at` and
`late_fee`, by the count in `members.late_returns`, and by the undated `damage_reports`.
"""

import numpy as np
import pandas as pd

TARGET = "rentals.returned_late"
# Each table's time column, and the parent of each of its foreign keys.
STRUCTURE = {
    "branches": (None, {}),
    "car_models": (None, {}),
    "vehicles": ("created_at", {"car_model_id": "car_models", "branch_id": "branches"}),
    "members": ("created_at", {}),
    "rentals": (
        "created_at",
        {"member_id": "members", "vehicle_id": "vehicles", "branch_id": "branches"},
    ),
    "rental_extras": (None, {"rental_id": "rentals"}),
    "payments": ("created_at", {"rental_id": "rentals"}),
    "damage_reports": (None, {"rental_id": "rentals"}),
    "reviews": ("created_at", {"rental_id": "rentals", "member_id": "members"}),
    "service_visits": ("created_at", {"vehicle_id": "vehicles"}),
}
FORECAST = """
[tasks.member-rentals]
table = "members"
horizon = "30 days"
query = '''
SELECT r.member_id AS id, t.timestamp, count(*) AS label
FROM timestamps AS t
JOIN rentals AS r
  ON r.created_at > t.timestamp AND r.created_at <= t.timestamp + INTERVAL '30' DAY
WHERE EXISTS (SELECT 1 FROM rentals AS p
              WHERE p.member_id = r.member_id AND p.created_at <= t.timestamp)
GROUP BY r.member_id, t.timestamp
'''
"""
_WORDS = "clean quick queue friendly scratch tank keys desk airport seat smooth noisy price map"
_DAY = 86_400


def generate(rows: int, seed: int = 0) -> dict[str, pd.DataFrame]:
    """About `rows` rows in all, three tenths of them rentals."""
    random = np.random.default_rng(seed)
    branches, models = 40, 60
    vehicles, members, rentals = rows // 100, rows // 20, rows * 3 // 10

    def pick(words: str, size: int) -> np.ndarray:
        return random.choice(words.split(), size)

    def prose(size: int) -> np.ndarray:
        return random.choice([" ".join(pick(_WORDS, 9)) + "." for _ in range(5000)], size)

    def codes(prefix: str, size: int) -> pd.Series:
        return prefix + pd.Series(random.permutation(size) + 100_000).astype(str)

    def after(start: object, days: float, size: int) -> pd.Series:
        seconds = pd.Series(random.integers(60, days * _DAY, size).astype("timedelta64[s]"))
        return (seconds + np.asarray(start, "datetime64[s]")).astype("datetime64[us]")

    def money(typical: float, size: int) -> np.ndarray:
        return (typical * random.lognormal(0, 0.5, size)).round(2)

    def some(chance: object) -> np.ndarray:
        return np.flatnonzero(random.random(rentals) < chance)

    member = (members * random.random(rentals) ** 1.5).astype(int)
    start = after("2022-01-01", 1000, rentals).sort_values(ignore_index=True)
    days = random.integers(1, 15, rentals)
    due = start + days.astype("timedelta64[D]")
    late = random.random(rentals) < 0.02 + 0.01 * days + 0.25 * random.random(members)[member] ** 2
    back = after(due, 3, rentals).where(late, after(due - pd.Timedelta(hours=12), 0.5, rentals))
    extra = np.sort(random.integers(rentals, size=rows // 5))
    paid = np.sort(random.integers(rentals, size=rows * 3 // 10))
    damaged, reviewed, visits = some(np.where(late, 0.35, 0.02)), some(0.3), rows * 3 // 100
    tables = {
        "branches": {
            "name": codes("Branch ", branches),
            "country": pick("DE FR ES PT IT", branches),
            "at_airport": random.random(branches) < 0.3,
        },
        "car_models": {
            "make": pick("Fiat Seat Kia Volvo Skoda", models),
            "body": pick("hatchback estate van saloon", models),
            "seats": random.integers(2, 9, models),
        },
        "vehicles": {
            "car_model_id": random.integers(models, size=vehicles),
            "branch_id": random.integers(branches, size=vehicles),
            "plate": codes("B-", vehicles),
            "created_at": after("2020-01-01", 700, vehicles),
            "purchase_price": money(20_000, vehicles),
        },
        "members": {
            "email": codes("member", members) + "@example.com",
            "tier": pick("basic basic silver gold", members),
            "born_on": after("1950-01-01", 18_000, members).dt.date,
            "created_at": after("2019-01-01", 1090, members),
            "late_returns": np.bincount(member, late, members).astype(int),
        },
        "rentals": {
            "reference": codes("R", rentals),
            "member_id": member,
            "vehicle_id": random.integers(vehicles, size=rentals),
            "branch_id": random.integers(branches, size=rentals),
            "created_at": start,
            "booked_days": days,
            "channel": pick("web app desk broker", rentals),
            "daily_rate": money(45, rentals),
            "returned_at": back,
            "late_fee": np.where(late, money(60, rentals), 0),
            "returned_late": late,
        },
        "rental_extras": {
            "rental_id": extra,
            "item": pick("child_seat gps insurance chains", len(extra)),
            "price": money(9, len(extra)),
        },
        "payments": {
            "rental_id": paid,
            "created_at": after(start[paid], 5, len(paid)),
            "method": pick("card card cash voucher", len(paid)),
            "amount": money(150, len(paid)),
        },
        "damage_reports": {
            "rental_id": damaged,
            "description": prose(len(damaged)),
            "repair_cost": money(300, len(damaged)),
        },
        "reviews": {
            "rental_id": reviewed,
            "member_id": member[reviewed],
            "created_at": after(back[reviewed], 10, len(reviewed)),
            "stars": random.integers(1, 6, len(reviewed)),
            "body": prose(len(reviewed)),
        },
        "service_visits": {
            "vehicle_id": random.integers(vehicles, size=visits),
            "created_at": after("2022-01-01", 1000, visits),
            "kind": pick("oil tyres brakes inspection", visits),
            "cost": money(120, visits),
        },
    }
    return {
        name: pd.DataFrame(columns).rename_axis("id").reset_index()
        for name, columns in tables.items()
    }
