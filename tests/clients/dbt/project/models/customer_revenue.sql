{{ config(materialized='table') }}

with orders as (
    select * from {{ ref('stg_orders') }}
),

customers as (
    select * from {{ source('shop', 'customers') }}
)

select customers.id as customer_id, customers.name, sum(orders.amount) as revenue
from customers
left join orders on orders.customer_id = customers.id and orders.status = 'paid'
group by 1, 2
