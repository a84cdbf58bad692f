-- An invented shop. README.md beside this file lists its leaks and their harmless look-alikes.

CREATE TABLE customers (
    id             integer PRIMARY KEY,
    created_at     timestamp NOT NULL,
    region         text NOT NULL,
    credit_limit   integer NOT NULL,
    total_returns  integer NOT NULL DEFAULT 0
);

CREATE TABLE products (
    id          integer PRIMARY KEY,
    category    text NOT NULL,
    list_price  numeric(8, 2) NOT NULL
);

CREATE TABLE orders (
    id           integer PRIMARY KEY,
    customer_id  integer NOT NULL REFERENCES customers (id),
    product_id   integer NOT NULL REFERENCES products (id),
    created_at   timestamp NOT NULL,
    quantity     integer NOT NULL,
    discount     numeric(3, 2) NOT NULL,
    returned     boolean NOT NULL DEFAULT false,
    returned_at  timestamp
);

CREATE TABLE refunds (
    id        integer PRIMARY KEY,
    order_id  integer NOT NULL REFERENCES orders (id),
    amount    numeric(10, 2) NOT NULL
);

CREATE TABLE invoices (
    id              integer PRIMARY KEY,
    customer_id     integer NOT NULL REFERENCES customers (id),
    created_at      timestamp NOT NULL,
    finalized_at    timestamp,
    due_at          timestamp,
    amount          numeric(10, 2) NOT NULL,
    paid_at         timestamp,
    reminders_sent  integer NOT NULL DEFAULT 0
);
