"""`make demo`: a dashboard and dbt workload, sent straight to the stand-in warehouse and through firn."""
