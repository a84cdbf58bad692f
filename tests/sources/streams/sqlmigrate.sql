BEGIN;
--
-- Create model Buyer
--
CREATE TABLE "shop_buyer" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" text NOT NULL);
--
-- Create model Sale
--
CREATE TABLE "shop_sale" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "buyer_id" integer NOT NULL REFERENCES "shop_buyer" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE INDEX "shop_sale_buyer_id_c2617416" ON "shop_sale" ("buyer_id");
COMMIT;
BEGIN;
--
-- Add field units to sale
--
CREATE TABLE "new__shop_sale" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "units" integer unsigned NOT NULL CHECK ("units" >= 0), "buyer_id" integer NOT NULL REFERENCES "shop_buyer" ("id") DEFERRABLE INITIALLY DEFERRED);
INSERT INTO "new__shop_sale" ("id", "buyer_id", "units") SELECT "id", "buyer_id", 1 FROM "shop_sale";
DROP TABLE "shop_sale";
ALTER TABLE "new__shop_sale" RENAME TO "shop_sale";
CREATE INDEX "shop_sale_buyer_id_c2617416" ON "shop_sale" ("buyer_id");
COMMIT;
