{{ config(materialized='view') }}

with source as (
    select * from {{ source('shop', 'orders') }}
)

select id as order_id, customer_id, status, amount, note, ordered_at, updated_at
from source
