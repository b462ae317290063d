{{ config(materialized='incremental', incremental_strategy='merge', unique_key='customer_id') }}

select customer_id, order_id, status, amount, updated_at
from (
    select
        customer_id, order_id, status, amount, updated_at,
        row_number() over (partition by customer_id order by updated_at desc) as recency
    from {{ ref('stg_orders') }}
    where customer_id is not null
        and updated_at < '{{ var("until") }}'
        {% if is_incremental() %}
        and updated_at > (select max(updated_at) from {{ this }})
        {% endif %}
)
where recency = 1
