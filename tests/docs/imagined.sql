-- What the configs in the docs name, beyond the shop.
ALTER TABLE orders ADD COLUMN batch_id integer;
ALTER TABLE orders ADD COLUMN delivered_at timestamp;
ALTER TABLE orders ADD COLUMN internal_note text;
ALTER TABLE orders ADD COLUMN placed_at timestamp;
ALTER TABLE orders ADD COLUMN return_reason text;
CREATE TABLE audit_log (id integer PRIMARY KEY);
CREATE TABLE order_lines (order_id integer, number integer, PRIMARY KEY (order_id, number));
CREATE TABLE shipments (order_id integer, line integer, carrier text, weight real);
CREATE TABLE posts (id integer PRIMARY KEY);
CREATE TABLE photos (id integer PRIMARY KEY);
CREATE TABLE attachments (owner_id integer, owner_type text);
