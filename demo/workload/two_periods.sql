WITH sales AS (
    SELECT * FROM shop.orders
)
SELECT 'March' AS period, SUM(amount) AS revenue
FROM sales
WHERE ordered_at >= '2026-03-01' AND ordered_at < '2026-04-01'
UNION ALL
SELECT 'April', SUM(amount)
FROM sales
WHERE ordered_at >= '2026-04-01' AND ordered_at < '2026-05-01'
ORDER BY revenue

-- {"client":"Metabase","queryType":"native","cardId":7,"dashboardId":3,"context":"dashboard"}
