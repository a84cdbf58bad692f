CREATE TABLE alunos (
    id INTEGER PRIMARY KEY,
    criado_em TEXT NOT NULL,
    data_nascimento TEXT,
    cidade TEXT,
    estado TEXT,
    nota_anterior REAL,
    total_matriculas INTEGER,
    ultimo_acesso TEXT
);

CREATE TABLE matriculas (
    id INTEGER PRIMARY KEY,
    aluno_id INTEGER NOT NULL REFERENCES alunos (id),
    criado_em TEXT NOT NULL,
    data_prevista_conclusao TEXT,
    valor_mensalidade REAL,
    dia_vencimento INTEGER,
    forma_pagamento TEXT,
    evadiu INTEGER,
    data_conclusao TEXT,
    motivo_cancelamento TEXT,
    nota_final REAL,
    situacao TEXT DEFAULT 'ativa',
    atualizado_em TEXT
);

CREATE TABLE pagamentos (
    matricula_id INTEGER REFERENCES matriculas (id),
    valor REAL
);
