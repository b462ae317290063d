SELECT state, COUNT(*) AS shipments
FROM (
    SELECT state, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY loaded_at DESC) AS rn
    FROM shop.shipment_updates
    WHERE order_id > {}
)
WHERE rn = 1
GROUP BY state
ORDER BY state
-- {{"client":"Metabase","queryType":"native","cardId":9,"dashboardId":15,"context":"dashboard"}}
