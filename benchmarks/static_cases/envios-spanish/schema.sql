CREATE TABLE clientes (
    id int PRIMARY KEY,
    fecha_alta datetime NOT NULL,
    ciudad varchar(40),
    estado_civil varchar(10),
    fecha_nacimiento date,
    total_pedidos int,
    fecha_ultima_compra date,
    saldo_actual decimal(9,2),
    fecha_baja date
);

CREATE TABLE pedidos (
    id int PRIMARY KEY,
    cliente_id int NOT NULL REFERENCES clientes (id),
    fecha_pedido datetime NOT NULL,
    importe_total decimal(9,2),
    direccion_entrega varchar(90),
    fecha_entrega_prevista date,
    pedidos_anteriores int,
    metodo_pago varchar(10),
    devuelto boolean,
    fecha_entrega datetime,
    motivo_devolucion varchar(90),
    importe_reembolsado decimal(9,2),
    estado varchar(10) DEFAULT 'nuevo'
);

CREATE TABLE lineas_pedido (
    pedido_id int REFERENCES pedidos (id),
    cantidad int
);

CREATE TABLE reclamaciones (
    pedido_id int REFERENCES pedidos (id),
    texto text
);
