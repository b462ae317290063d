SELECT
    customers.segment AS "customers.segment",
    COUNT(*) AS "customers.count"
FROM shop.customers AS customers
LEFT JOIN (
    SELECT customer_id, COUNT(*) AS lifetime_orders, SUM(amount) AS lifetime_revenue
    FROM shop.orders
    GROUP BY customer_id
) AS order_facts ON order_facts.customer_id = customers.id
GROUP BY 1
ORDER BY 2 DESC
-- Looker Query Context '{"user_id":42,"history_slug":"0a1b","instance_slug":"2c3d"}'
