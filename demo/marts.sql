-- dbt's schema as last night's run left it. Each write starts from here, both times that it runs.
drop schema if exists marts cascade;
create schema marts;

create table marts.shipments as
select order_id, state, carrier, loaded_at
from shop.shipment_updates
where loaded_at < '2026-06-01'
qualify row_number() over (partition by order_id order by loaded_at desc) = 1;
