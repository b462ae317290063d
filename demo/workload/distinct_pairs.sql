SELECT channel, COUNT(*) AS buyers
FROM (SELECT DISTINCT channel, customer_id FROM shop.orders)
GROUP BY channel
ORDER BY channel
