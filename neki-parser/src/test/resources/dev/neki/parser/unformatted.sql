-- Schema for the shop
\set ON_ERROR_STOP on
begin;
create table if not exists public.customers (id bigint generated always as identity primary key, -- surrogate
  name VARCHAR(100) not null, email text unique, balance numeric(10,2) default -1.5 check (balance>=-100),
  -- when it was made
  created_at TIMESTAMP WITH TIME ZONE not null default now(), tags text[], parent_id bigint constraint customers_parent_fk references public.customers(id) on delete set null deferrable initially deferred,
  constraint uq unique(name,email)) partition by range(created_at);
create index concurrently if not exists customers_lower_email_idx on public.customers using btree(lower(email) desc) include (name) where email is not null and balance>0;
alter table only public.orders add constraint orders_customer_id_fkey foreign key (customer_id) references public.customers(id) on delete cascade;
alter table orders add column note text, alter column total type numeric(12,2) using total::numeric, drop column if exists old;
create type status as enum ('new','paid');
create sequence public.orders_id_seq as integer start with 1 increment by 1 no minvalue no maxvalue cache 1 owned by orders.id;
create trigger orders_touch before insert or update of total on public.orders for each row when (new.total>0) execute function public.touch('a');
create policy tenant_isolation on orders for all to app_user using (tenant_id=current_setting('app.tenant')::int) with check (true);
grant select,insert on table orders to app; comment on column orders.total is 'The total, in cents, with tax, of all of the lines of this order, as invoiced';
commit;
/*+ HashJoin(c o) */
with recent as (select customer_id,sum(total) filter (where status='paid') as spent,count(*) n from orders where created_at>now()-interval '30 days' group by 1), top(id) as (select 1)
select distinct on (c.id) c.id,c.name,coalesce(r.spent,0) as spent,case when r.spent>1000 then 'gold' when r.spent>100 then 'silver' else 'bronze' end as tier, row_number() over (partition by c.region order by r.spent desc nulls last rows between unbounded preceding and current row) as rank, c.data->>'a', c.tags[1:2], extract(year from c.created_at)
from customers c left join recent r on r.customer_id=c.id join regions g on g.id=c.region_id and g.active and g.name not in ('a very long region name','another long one') and g.x between 1 and 2
left join lateral (select max(x) as m from unnest(c.tags) with ordinality t(x,i) where i>1 and length(x)>3 and x not like 'internal%' ) m on true
where c.active and (c.balance>0 or c.vip) and exists (select 1 from orders o where o.customer_id=c.id and o.total>100 and o.status<>'cancelled' and o.x=any(array[1,2])) -- paying
order by c.id,spent desc limit 10 for update of c skip locked;
select * from t where a=? and b ?? 'k';
select a -- first
  , b /* second */
  , c from t where id in (1000,2000,3000,4000,5000,6000,7000,8000,9000,10000,11000,12000,13000,14000,15000,16000,17000,18000,19000,20000) union all select 1,2,3;
insert into orders(id,customer_id,total) values (1,1,10),(2,1,20) on conflict(id) do update set total=excluded.total,updated_at=now() where orders.total<>excluded.total returning *;
update orders o set total=o.total*(1-d.rate),status='discounted' from discounts d where d.customer_id=o.customer_id and o.id=:id;
merge into stock s using deliveries d on s.item=d.item when matched and d.qty>0 then update set qty=s.qty+d.qty when not matched then insert (item,qty) values (d.item,d.qty);
create or replace view v as select l_returnflag, sum(l_extendedprice*(1-l_discount)*(1+l_tax)) as sum_charge, 100.00*sum(case when p_type like 'PROMO%' then l_extendedprice*(1-l_discount) else 0 end)/sum(l_extendedprice*(1-l_discount)) as promo_revenue from lineitem, part where l_partkey=p_partkey group by l_returnflag with check option;
copy t(a,b) from stdin;
1	x
\.
create or replace function transfer(p_from bigint,p_to bigint,p_amount numeric default 0) returns table(id bigint,balance numeric) language plpgsql security definer set search_path=public,pg_temp as $$
<<main>> declare v_balance accounts.balance%type; r record; n int:=0; c cursor for select 1;
begin
-- lock first
select balance into strict v_balance from accounts where id=p_from for update;

if v_balance<p_amount then raise exception 'insufficient funds: % is less than %',v_balance,p_amount using errcode='P0001',hint='Top up the account first'; elsif p_amount=0 then return; else null; end if;
for r in select * from accounts a join owners o using(owner_id) where id in (p_from,p_to) loop perform audit(r.id); continue when r.id=0; end loop;
for i in 1..10 loop n:=n+i; end loop;
case n when 1,2 then n:=0; else n:=-1; end case;
execute format('update %I set balance = balance - $1 where id = $2 returning balance', 'accounts') into v_balance using p_amount,p_from;
return query select a.id,a.balance from accounts a where a.id in (p_from,p_to) and a.closed_at is null order by a.id;
exception when no_data_found or too_many_rows then raise notice 'none'; -- ignore
  -- nothing more
end main $$;
create function add(a int,b int) returns int as $$ select a+b $$ language sql immutable;
create function f() returns int begin atomic select 1; select 2; end;
do $$ begin if not exists(select 1 from pg_roles where rolname='app') then create role app login password 'x'; end if; end $$;
explain (analyze,buffers) select count(*) from t \gset
-- the end
