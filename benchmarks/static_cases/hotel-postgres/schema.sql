CREATE TABLE guests (
    id bigint PRIMARY KEY,
    created_at timestamptz NOT NULL,
    country text,
    date_of_birth date,
    last_name text,
    marketing_opt_in_at_signup boolean,
    total_stays int DEFAULT 0,
    last_stay_on date,
    current_loyalty_tier text
);

CREATE TABLE rooms (
    id int PRIMARY KEY,
    bed_count int,
    max_guests int,
    sea_view boolean,
    avg_review_score numeric
);

CREATE TABLE bookings (
    id bigint PRIMARY KEY,
    guest_id bigint NOT NULL REFERENCES guests,
    room_id int REFERENCES rooms,
    created_at timestamptz NOT NULL,
    arrival_date date NOT NULL,
    departure_date date NOT NULL,
    num_adults int NOT NULL,
    prior_cancellations int,
    free_cancellation_until date,
    quoted_total numeric,
    cancelled boolean,
    cancelled_at timestamptz,
    cancellation_reason text,
    checked_in_at timestamptz,
    kept_amount numeric,
    CHECK (cancelled OR kept_amount IS NULL)
);

CREATE TABLE reviews (
    room_id int REFERENCES rooms,
    created_at timestamptz NOT NULL,
    score int
);

CREATE TABLE minibar_charges (
    booking_id bigint REFERENCES bookings,
    amount numeric
);
