SELECT *
FROM (
    SELECT order_id, state, carrier,
        ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY loaded_at DESC) AS rn
    FROM shop.shipment_updates
)
WHERE rn = 1
