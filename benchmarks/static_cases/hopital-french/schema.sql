CREATE TABLE patients (
    id int PRIMARY KEY,
    date_creation timestamp NOT NULL,
    date_naissance date,
    sexe text,
    code_postal text,
    "date_décès" date,
    nb_sejours int,
    derniere_visite date
);

CREATE TABLE sejours (
    id int PRIMARY KEY,
    patient_id int NOT NULL REFERENCES patients,
    date_admission timestamp NOT NULL,
    motif_admission text,
    date_sortie_prevue date,
    nb_sejours_precedents int,
    poids_initial numeric,
    readmis boolean,
    date_sortie timestamp,
    duree_sejour int,
    montant_rembourse numeric,
    modifie_le timestamp
);

CREATE TABLE actes (
    sejour_id int REFERENCES sejours,
    code text
);
