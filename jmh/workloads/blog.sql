-- An ordinary web application, each table sharded by its own serial id.
CREATE TABLE users (id bigserial PRIMARY KEY, login text NOT NULL UNIQUE, name text);
CREATE TABLE posts (id bigserial PRIMARY KEY, author bigint NOT NULL REFERENCES users, topic int, title text, at timestamptz DEFAULT now());
CREATE TABLE clicks (id bigserial PRIMARY KEY, page text, at timestamptz DEFAULT now());
\if :sharded
SELECT __neki.shard_table('users', 'id');
SELECT __neki.shard_table('posts', 'id');
SELECT __neki.shard_table('clicks', 'id');
\endif
INSERT INTO users (login, name) SELECT i, 'name ' || i FROM generate_series(1, 20000) i;
INSERT INTO posts (author, topic, title) SELECT i % 20000 + 1, i % 100, 'title ' || i FROM generate_series(1, 200000) i;
CREATE INDEX ON posts (author, id);
CREATE INDEX ON posts (topic, id);
VACUUM ANALYZE users, posts;
