-- A web shop, generated from hashes so that every run has the same rows. RANGE is DuckDB's.
create schema shop;

create table shop.customers as
select
    i as id,
    'Customer ' || i as name,
    'customer' || i || '@example.com' as email,
    decode(hash('country' || i) % 6, 0, 'DE', 1, 'FR', 2, 'GB', 3, 'JP', 'US') as country,
    decode(hash('segment' || i) % 4, 0, 'enterprise', 1, 'business', 'consumer') as segment,
    '2024-01-01'::date + (hash('joined' || i) % 700)::integer * interval '1 day' as joined_at
from range(5000) t(i);

create table shop.orders as
select
    i as id,
    (hash('customer' || i) % 5000)::int as customer_id,
    decode(hash('status' || i) % 10, 0, 'refunded', 1, 'open', 'paid') as status,
    decode(hash('channel' || i) % 5, 0, 'store', 1, 'partner', 2, 'app', 'web') as channel,
    ((hash('amount' || i) % 40000 + 500) * 0.01)::number(10, 2) as amount,
    ((hash('discount' || i) % 4) * 2.5)::number(10, 2) as discount,
    md5('address' || i) as shipping_address,
    md5('note' || i) as note,
    '2026-01-01'::timestamp_ntz + i * interval '150 seconds' as ordered_at
from range(100000) t(i);

-- Change data capture: several versions of each order's shipment.
create table shop.shipment_updates as
select
    (hash('order' || i) % 40000)::int as order_id,
    decode(hash('state' || i) % 5, 0, 'packed', 1, 'in transit', 2, 'returned', 'delivered') as state,
    decode(hash('carrier' || i) % 3, 0, 'air', 1, 'road', 'rail') as carrier,
    md5('payload' || i) as raw_payload,
    '2026-01-01'::timestamp_ntz + i * interval '2 minutes' as loaded_at
from range(120000) t(i);

-- Seven in ten visitors are anonymous.
create table shop.page_views as
select
    i as id,
    iff(hash('known' || i) % 10 < 7, null, (hash('visitor' || i) % 5000)::int) as customer_id,
    decode(hash('page' || i) % 4, 0, '/cart', 1, '/search', 2, '/product', '/') as page,
    '2026-01-01'::timestamp_ntz + i * interval '1 minute' as viewed_at
from range(150000) t(i);
