SELECT channel, SUM(amount) AS revenue
FROM (
    SELECT
        channel,
        amount,
        SUM(amount) OVER (PARTITION BY customer_id ORDER BY ordered_at) AS value_so_far,
        RANK() OVER (PARTITION BY channel ORDER BY amount DESC) AS size_rank,
        COUNT(*) OVER (PARTITION BY shipping_address) AS orders_to_address
    FROM shop.orders
) AS virtual_table
WHERE amount > {}
GROUP BY channel
ORDER BY channel
-- {{"client":"Metabase","queryType":"native","cardId":4,"dashboardId":12,"context":"dashboard"}}
