sources:
  - name: shop
    database: demo
    schema: public
    tables:
      - name: orders
      - name: customers

models:
  - name: latest_orders
    columns:
      - name: order_id
        data_tests: [unique, not_null]
      - name: status
        data_tests:
          - accepted_values:
              arguments:
                values: [paid, open, refunded]
  - name: customer_revenue
    columns:
      - name: customer_id
        data_tests:
          - unique
          - relationships:
              arguments:
                to: source('shop', 'customers')
                field: id
