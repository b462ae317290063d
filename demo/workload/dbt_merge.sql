merge into DEMO.marts.shipments as dest
using (
    select order_id, state, carrier, loaded_at
    from (
        select
            order_id, state, carrier, loaded_at,
            upper(raw_payload) as payload,
            row_number() over (partition by order_id order by loaded_at desc) as version
        from DEMO.shop.shipment_updates
        where loaded_at >= '2026-06-01'
    )
    where version = 1
) as src
on src.order_id = dest.order_id
when matched then update set state = src.state, carrier = src.carrier, loaded_at = src.loaded_at
when not matched then insert (order_id, state, carrier, loaded_at)
    values (src.order_id, src.state, src.carrier, src.loaded_at)
/* {"app": "dbt", "target_name": "prod", "node_id": "model.shop.shipments"} */
