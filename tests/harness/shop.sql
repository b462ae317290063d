-- Shared by all tests, so never written to: a test that writes makes a table of its own.
create table customers (id int, name varchar, country varchar, email varchar);
insert into customers values
    (1, 'Alder Books', 'DE', 'orders@alder.example'),
    (2, 'Birch Café', 'FR', null),
    (3, 'Cedar Cycles', 'US', 'shop@cedar.example'),
    (4, 'Dogwood Deli', null, 'hello@dogwood.example');

create table orders (
    id int, customer_id int, status varchar, amount number(10, 2), note varchar,
    ordered_at date, updated_at timestamp_ntz
);
insert into orders values
    (1, 1, 'paid', 120.50, 'first', '2026-01-03', '2026-01-03 09:00:00'),
    (2, 1, 'paid', 80.00, null, '2026-01-10', '2026-01-10 10:30:00'),
    (3, 2, 'open', 15.25, 'gift', '2026-01-11', '2026-01-11 11:00:00'),
    (4, 2, 'paid', 42.00, null, '2026-02-01', '2026-02-02 08:15:00'),
    (5, 3, 'refunded', 310.99, 'damaged', '2026-02-05', '2026-02-09 16:45:00'),
    (6, null, 'paid', 9.99, 'guest', '2026-02-06', '2026-02-06 12:00:00'),
    (7, null, 'open', null, null, '2026-02-07', '2026-02-07 13:00:00'),
    (8, 1, 'open', 55.00, 'rush', '2026-03-01', '2026-03-01 07:05:00');

-- An ORDERS with other columns, for tests of USE SCHEMA.
create schema archive;
create table archive.orders (id int, customer_id int, total number(10, 2));
insert into archive.orders values (101, 1, 10.00), (102, 3, 20.00);
