-- Tenants that only a policy tells apart.
DO $$ BEGIN CREATE ROLE bench_app; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
CREATE TABLE tasks (tenant int NOT NULL DEFAULT current_setting('app.tenant')::int, id bigint, title text, done bool, PRIMARY KEY (tenant, id));
\if :sharded
SELECT __neki.shard_table('tasks', 'tenant');
\endif
INSERT INTO tasks SELECT t, i, 'task ' || i, i % 3 = 0 FROM generate_series(1, 500) t, generate_series(1, 200) i;
ALTER TABLE tasks ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON tasks USING (tenant = current_setting('app.tenant')::int);
GRANT USAGE ON SCHEMA public TO bench_app;
GRANT ALL ON tasks TO bench_app;
VACUUM ANALYZE tasks;
