with everything as (select * from shop.orders)
select status, count(*) as orders from everything group by status order by status
