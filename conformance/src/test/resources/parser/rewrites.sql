-- Statements in which a table is easily mistaken for something else. See RewriteTest for the tables.
with orders as (select 7 as id) select * from orders
with orders as (select * from orders) select * from orders
with a as (select * from orders), orders as (select * from a where id > 1) select * from orders, public.orders p
with recursive a as (select * from orders), orders as (select 1 as id) select * from a
with recursive orders(id) as (select 1 union all select id + 1 from orders where id < 3) select * from orders, customers
(with orders as (select 1 as id) select id from orders) union all select id from orders
with orders as (select 9 as id) select id from orders union all (select id from public.orders)
select (with orders as (select 1) select count(*) from orders), (select count(*) from orders)
with sales as (select 100 as id), clients as (select 200 as id) select * from orders, customers, sales, clients
with allowed as (select 2 as tenant) select * from orders, allowed where allowed.tenant = 2
with orders as (select 1 as id) delete from orders where id in (select id from orders) returning *
with gone as (delete from orders returning *) select * from gone join customers on customers.id = customer_id
select * from orders for update of orders
select * from customers orders for update of orders
select * from orders o join customers on customers.id = o.customer_id for share of o, customers
select orders.id, orders.*, row_to_json(orders), orders from orders
select public.orders.id, public.orders.* from orders
select public.orders.id from public.orders full join customers on customers.id = public.orders.customer_id
select * from orders, other.orders o where o.id = orders.id
select c.name, count(o.id) from customers c left join orders o on o.customer_id = c.id group by c.id
select c.name, o.id from customers c right join orders o on o.customer_id = c.id
select c.name, o.id from customers c full join orders o on o.customer_id = c.id
select * from customers left join orders using (id)
select * from customers natural full join orders
select * from customers c left join (orders o left join orders p on p.id = o.id + 1) on o.customer_id = c.id
select * from customers c left join (orders o cross join orders p) on o.customer_id = c.id and p.id < 3
select j.* from (customers c join orders o on o.customer_id = c.id) j (a, b, c, d)
select j.* from (customers left join orders using (id)) j
select * from orders o (tenant, deleted_at, x, y)
select o.tableoid is null, o.xmin is null from orders o
select * from customers c, lateral (select * from orders where customer_id = c.id order by id limit 1) o
select * from customers m where exists (select from orders m where m.total > 20 or m.id = 1)
select * from orders a where id = 1 or id = 2 or total > 30
select * from only orders tablesample bernoulli (100) full join customers on false
select (select count(*) from orders orders where orders.customer_id = customers.id) from customers
table orders
values ((select sum(total) from orders))
copy (select * from orders) to stdout
update orders set total = orders.total + 1 where id < 3 or total > 40 returning orders.*, old.total
update orders a set total = 0 from customers c left join orders p on p.customer_id = c.id where a.id = p.id + 1
update public.orders set total = (select max(id) from customers) where public.orders.id > 1
delete from orders using customers where customers.id = orders.customer_id returning customers.name
delete from orders
insert into orders select id + 100, customer_id, total, tenant from orders returning orders.id
merge into orders using customers on customers.id + 100 = orders.id when not matched by source then delete
merge into orders a using (customers c join orders p on p.id = c.id) on a.id = c.id + 1 when matched then update set total = p.total
create temp table copied as select * from orders
merge into orders o using customers c on o.customer_id = c.id when matched then delete when not matched then insert (id) values (c.id + 100)
