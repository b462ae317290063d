create or replace transient table DEMO.marts.customer_revenue as (
with customers as (
    select * from DEMO.shop.customers
),
orders as (
    select * from DEMO.shop.orders
),
paid as (
    select
        customer_id,
        sum(amount) as revenue,
        max(ordered_at) as last_order_at,
        count(distinct shipping_address) as addresses
    from orders
    where status = 'paid'
    group by customer_id
)
select customers.id, customers.segment, paid.revenue
from customers
left join paid on paid.customer_id = customers.id
)
/* {"app": "dbt", "target_name": "prod", "node_id": "model.shop.customer_revenue"} */
