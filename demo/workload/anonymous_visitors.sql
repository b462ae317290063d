SELECT previous_page, page, COUNT(*) AS views
FROM (
    SELECT
        page,
        CASE WHEN customer_id IS NOT NULL THEN
            LAG(page) OVER (
                PARTITION BY customer_id
                ORDER BY viewed_at
            )
        END AS previous_page
    FROM shop.page_views
)
GROUP BY previous_page, page
ORDER BY previous_page, page
