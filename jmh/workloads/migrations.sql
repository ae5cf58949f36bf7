-- A schema that has grown for a while.
SELECT format('CREATE TABLE model_%s (id bigserial PRIMARY KEY, name text, at timestamptz DEFAULT now())', n)
FROM generate_series(1, 200) n \gexec
