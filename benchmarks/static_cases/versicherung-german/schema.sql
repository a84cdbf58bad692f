CREATE TABLE kunde (
    kunde_id int PRIMARY KEY,
    angelegt_am timestamp NOT NULL,
    geburtsdatum date,
    alter_bei_antrag int,
    postleitzahl text,
    familienstand text,
    anzahl_schaeden int,
    letzte_zahlung_am date,
    "kündigungsdatum" date
);

CREATE TABLE schaden (
    schaden_id int PRIMARY KEY,
    kunde_id int NOT NULL REFERENCES kunde,
    gemeldet_am timestamp NOT NULL,
    schadenart text,
    geschaetzte_hoehe numeric,
    anzahl_vorschaeden int,
    faellig_am date,
    selbstbeteiligung numeric,
    betrug boolean,
    betrugsgrund text,
    auszahlungsbetrag numeric,
    abgeschlossen_am timestamp,
    ablehnungsgrund text,
    bearbeitungsstatus text DEFAULT 'neu',
    geaendert_am timestamp
);

CREATE TABLE mahnungen (
    schaden_id int REFERENCES schaden,
    stufe int
);
