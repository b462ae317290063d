-- Snowflake syntax that the bridge must know, one statement a line.
select x:a[0]:b.c::varchar(10), x['a'].b, x:"a b"::number(38, 0), x:order, parse_json(y).z, $1.elem from t
select object_construct('a', a):a, [1, 2][0], {'a': {'b': 1}}:a.b, {*}, hash(t.* exclude a) from t
select transform(a, x int -> x + 1), reduce(a, 0, (sum, x) -> sum + x), filter(a, x -> x:b > 0) from t
select * from t cross join lateral flatten(input => a, outer => true) as f (s, k, p, i, v, x), lateral split_to_table(a, ',')
select a from table(flatten(a)) f, table(result_scan(last_query_id())), table(db.s.f(1) over (partition by a))
select sum(a) over (partition by b order by c range between interval '7 days' preceding and current row) s from t
select listagg(distinct a, ',') within group (order by a) over (partition by b), array_agg(a) within group (order by b)[0] from t
select first_value(a ignore nulls) over (order by b), nth_value(a, 2) from first respect nulls over (order by b) from t
select date '2020-01-01', interval '1' day, interval '1 day' d, current_date - 1, 1.5e10, .5, 0x1F, x'AB' from t
select extract(epoch from a), position('a' in b), trim(both ' ' from a), substring(a from 1 for 2), dateadd("day", 1, a) from t
select a ilike any ('a', 'b') escape '^', a not regexp 'x', regexp(a, b), a > = b, a = b = c, a || b collate 'en' from t
select a is null::int, a in (1, 2)::int, cast(a as varchar collate 'x'), try_cast(a as double precision), a::timestamp with time zone from t
select a from t where a = any (select 1) and b > all (select 2) and c in ((select 1) union (select 2)) and d = ((select 1) + 2)
select left(a, 1), rows, row, current, limit, offset, top, first, 1 end, 2 as order, t.start from t
select t.* exclude (a) rename (b as c), u.* ilike '%id', v.* replace (a + 1 as a), from t, u, v,
select top 10 * from t sample (10) where (a, b) in (select 1, 2) offset 5 rows fetch first 10 rows only
select * from (values (1, 'a'), (2, null)) as v (a, b), db..t at(offset => -1) x, identifier($t), @stage/a.csv (file_format => 'x')
select * from t unpivot include nulls (v for n in (a, b)) u pivot (max(v) for n in (any order by n)) as p (x, y)
select * from t x left outer join (u y inner directed join v z on y.a = z.a) on x.a = y.a natural join w join q using (x.a)
select * from a asof join b match_condition (a.t >= b.t) using (k) join c join d on c.k = d.k on a.k = c.k
select a, connect_by_root b, level from t start with p is null connect by p = prior a
select * from t match_recognize (partition by a order by b measures count(*) as n pattern (x{2,} y*) define x as c > 0)
select * from semantic_view(v metrics a.b dimensions a.c)
select a from t group by grouping sets ((a), (a, b), ()), cube (a, b) order by all desc limit null offset :1
select a from t having count(*) > 1 group by a
with recursive r (n) as (select 1 union all select n + 1 from r) (select * from r) minus (select 2) order by 1 // done
insert all when a > 1 then into x else into y select a from t
select dateadd(day, -1, select max(d) from u), a is not false from t where a > select max(d) from u
