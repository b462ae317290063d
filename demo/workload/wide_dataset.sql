SELECT channel, SUM(amount) AS revenue
FROM (
    SELECT
        o.id,
        o.channel,
        o.amount,
        o.amount - o.discount AS net_amount,
        UPPER(o.shipping_address) AS shipping_address,
        c.email,
        c.country,
        SUM(o.amount) OVER (PARTITION BY o.customer_id) AS lifetime_value
    FROM shop.orders o
    JOIN shop.customers c ON c.id = o.customer_id
) AS virtual_table
WHERE country = 'DE'
GROUP BY channel
ORDER BY revenue DESC
