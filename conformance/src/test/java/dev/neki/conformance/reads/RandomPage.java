package dev.neki.conformance.reads;

import java.util.List;

/** Writes the queries with which an application shows one page of a blog. Each has one right answer, in one order. */
final class RandomPage {
    /** A vacuum would change Postgres's plans, and so the rows that it reads, at some moment in a test. */
    private static final String NO_AUTOVACUUM = " WITH (autovacuum_enabled = off)";

    /** No two of the tables are sharded alike, and each has an index for every way in which it is joined or sorted. */
    static final List<String> SCHEMA = List.of(
            "CREATE TABLE authors (id int PRIMARY KEY, name text COLLATE \"en-x-icu\" NOT NULL, boss int, joined date NOT NULL)"
                    + NO_AUTOVACUUM,
            "CREATE TABLE posts (id int PRIMARY KEY, author int, at timestamptz NOT NULL, slug text, tags int[])"
                    + NO_AUTOVACUUM,
            "CREATE TABLE replies (id bigint PRIMARY KEY, post int NOT NULL, author int, body text)" + NO_AUTOVACUUM,
            "SELECT __neki.shard_table('authors'), __neki.shard_table('posts'), __neki.shard_table('replies')",
            "INSERT INTO authors SELECT n * 3001 % 8009, 'name ' || n * 3001 % 8009, nullif(n / 3 * 3001 % 8009, 0),"
                    + " date '1990-01-01' + n * 7 % 8000 FROM generate_series(1, 8008) n",
            "INSERT INTO posts SELECT n, nullif(n % 6001 * 3001 % 8009, 0), timestamptz '2026-01-01' + n * 13 % 16000 * interval '1 min',"
                    + " 'slug ' || n, ARRAY[n % 8000, n % 77] FROM generate_series(1, 16000) n",
            "INSERT INTO replies SELECT n, n % 15001 * 7 % 16001, nullif(n * 17 % 8003, 0), 'reply ' || n FROM generate_series(1, 24000) n",
            "CREATE INDEX ON authors (boss); CREATE INDEX ON authors (name); CREATE INDEX ON posts (author, at)",
            "CREATE INDEX ON posts (at); CREATE INDEX ON replies (post); CREATE INDEX ON replies (author)",
            "ANALYZE",
            // A backend may report its inserts only after ANALYZE has counted them, which doubles the live rows.
            "SELECT pg_stat_reset()");

    private static final List<Table> TABLES = List.of(
            new Table("authors", "name", "joined::text"),
            new Table("posts", "at", "slug"),
            new Table("replies", "id", "body"));

    private static final List<Link> LINKS = List.of(
            new Link(0, 0, "%2$s.id = %1$s.boss"),
            new Link(0, 0, "%2$s.boss = %1$s.id"),
            new Link(0, 1, "%2$s.author = %1$s.id"),
            new Link(0, 2, "%2$s.author = %1$s.id"),
            new Link(1, 0, "%2$s.id = %1$s.author"),
            new Link(1, 0, "%2$s.id = ANY (%1$s.tags)"),
            new Link(
                    1,
                    1,
                    "%2$s.at > %1$s.at AND %2$s.at < %1$s.at + interval '3 min' AND %1$s.at > %2$s.at - interval '3 min'"),
            new Link(1, 2, "%2$s.post = %1$s.id"),
            new Link(2, 0, "%2$s.id = %1$s.author"),
            new Link(2, 1, "%2$s.id = %1$s.post"));

    private final Dice dice;
    private int aliases;

    /** A table, a unique column to sort it by, and a column to show. */
    private record Table(String name, String sortedBy, String shown) {}

    /** A condition on a row of one table and a row of another, which are given by their places in the list. */
    private record Link(int from, int to, String condition) {}

    private record Use(Table table, String alias) {
        String item() {
            return table.name() + " " + alias;
        }

        String id() {
            return alias + ".id";
        }

        String shown() {
            return alias + "." + table.shown();
        }
    }

    private record Related(Use use, String condition) {}

    RandomPage(Dice dice) {
        this.dice = dice;
    }

    String statement() {
        Use first = use(dice.among(TABLES));
        Related second = related(first);
        Use other = second.use();
        String order = " ORDER BY " + first.alias() + "."
                + dice.of("id", first.table().sortedBy(), first.table().sortedBy()) + dice.of("", " DESC");
        String page = dice.of(" LIMIT 5", " LIMIT 20", " LIMIT 10 OFFSET 10");
        String join = " FROM %s %s %s ON %s"
                .formatted(first.item(), dice.of("JOIN", "LEFT JOIN"), other.item(), second.condition());
        return switch (dice.below(22)) {
            case 18 ->
                "SELECT %s FROM %s WHERE %1$s %% 9000 %s (SELECT %s FROM %s WHERE %s)%s%s"
                        .formatted(
                                first.id(),
                                first.item(),
                                dice.of("<> ALL", "<> ANY"),
                                other.id(),
                                other.item(),
                                second.condition(),
                                order,
                                page);
            case 19 ->
                "SELECT %s, %s FROM %s LEFT JOIN %s ON %s AND %s !~ right(%s, 1) WHERE %1$s IN (7000, 7001, 7002) ORDER BY 1, 2"
                        .formatted(
                                first.id(),
                                other.id(),
                                first.item(),
                                other.item(),
                                second.condition(),
                                other.shown(),
                                first.shown());
            case 20 ->
                "SELECT %s, %s%s WHERE %1$s IN (7000, 7001, 7002) AND (%1$s = 7000 OR %2$s IN (SELECT id FROM authors WHERE id < 7900)) ORDER BY 1, 2"
                        .formatted(first.id(), other.id(), join);
            case 15 -> {
                Related third = related(other);
                yield "SELECT %s, %s FROM %s LEFT JOIN %s ON %s AND %sEXISTS (SELECT FROM %s WHERE %s AND %s <> %1$s) WHERE %1$s IN (7000, 7001, 7002) ORDER BY 1, 2"
                        .formatted(
                                first.id(),
                                other.id(),
                                first.item(),
                                other.item(),
                                second.condition(),
                                dice.of("", "NOT "),
                                third.use().item(),
                                third.condition(),
                                third.use().id());
            }
            case 16 -> {
                String rows = " FROM " + other.item() + " WHERE " + second.condition();
                String test = dice.of(
                        "r.post IN (SELECT " + other.id() + rows + ")",
                        "r.id IN (SELECT own.id FROM replies own JOIN %s ON %s = own.post WHERE %s AND own.id <> %s)"
                                .formatted(other.item(), other.id(), second.condition(), first.id()),
                        "r.author = (SELECT max(" + other.id() + ")" + rows + ")",
                        "EXISTS (SELECT" + rows + " AND " + other.id() + " = r.author)");
                yield "SELECT %s, (SELECT sum(r.id) FROM replies r WHERE %s) FROM %s%s%s"
                        .formatted(first.id(), test, first.item(), order, page);
            }
            case 17 ->
                ("SELECT %s, ARRAY(WITH RECURSIVE up AS (SELECT boss FROM authors WHERE id = %1$s UNION ALL SELECT a.boss FROM authors a"
                                + " JOIN up ON a.id = up.boss) SELECT boss FROM up ORDER BY 1) FROM %s%s LIMIT 3")
                        .formatted(first.id(), first.item(), order);
            case 14 ->
                "SELECT %s FROM %s, (SELECT id AS last FROM %s WHERE id = %d) page WHERE %1$s > last ORDER BY 1%s"
                        .formatted(first.id(), first.item(), other.table().name(), 4000 + dice.below(4000), page);
            case 13 ->
                "SELECT %s, latest.id FROM %s %s %s latest ON latest.id = (SELECT max(id) FROM %s WHERE %s)%s%s"
                        .formatted(
                                first.id(),
                                first.item(),
                                dice.of("JOIN", "LEFT JOIN"),
                                other.table().name(),
                                other.item(),
                                second.condition(),
                                order,
                                page);
            case 8 ->
                "SELECT %s, %s OVER (%s %s) FROM %s%3$s%s"
                        .formatted(
                                first.id(),
                                dice.of("lead(%s)", "lag(%s, 2)", "max(%s)", "last_value(%s)")
                                        .formatted(first.id()),
                                order,
                                dice.of("", "ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING"),
                                first.item(),
                                page);
            case 9 -> "SELECT min(%s), max(%1$s)%s%s".formatted(first.id(), join, some(other));
            case 10 ->
                "SELECT %s FROM replies WHERE id < %d %s SELECT %s FROM %s ORDER BY 1"
                        .formatted(
                                dice.of("post", "author"),
                                5 + dice.below(30),
                                dice.of("INTERSECT", "EXCEPT"),
                                first.id(),
                                first.item());
            case 11 ->
                ("SELECT %s, x.* FROM %s LEFT JOIN LATERAL (SELECT row_to_json((SELECT e FROM (SELECT %s, %s) e))"
                                + " FROM (SELECT * FROM %s WHERE %s ORDER BY id LIMIT 1) %s) x ON true%s%s")
                        .formatted(
                                first.id(),
                                first.item(),
                                other.id(),
                                other.shown(),
                                other.item(),
                                second.condition(),
                                other.alias(),
                                order,
                                page);
            case 12 ->
                "SELECT %s%s%s UNION SELECT id FROM authors ORDER BY 1%s"
                        .formatted(first.id(), join, some(other), page);
            case 0 ->
                "SELECT %s, %s%s%s%s, %s%s"
                        .formatted(first.id(), other.shown(), join, some(other), order, other.id(), page);
            case 1 ->
                "SELECT %s FROM %s WHERE %sEXISTS (SELECT FROM %s WHERE %s AND %s %% 2 = 0)%s%s"
                        .formatted(
                                first.id(),
                                first.item(),
                                dice.of("", "NOT "),
                                other.item(),
                                second.condition(),
                                other.id(),
                                order,
                                page);
            case 2 ->
                "SELECT %s, count(%s)%s GROUP BY 1%s ORDER BY 1%s"
                        .formatted(first.id(), other.id(), join, dice.of("", " HAVING count(*) % 2 = 1"), page);
            case 3 ->
                dice.of(
                                "SELECT DISTINCT %s%s%s ORDER BY 1 DESC%s",
                                "SELECT count(*) FROM (SELECT DISTINCT %s%s%s%s) found")
                        .formatted(first.id(), join, some(other), page);
            case 4 ->
                "SELECT %s, %s%s WHERE %1$s BETWEEN 7000 AND 7020 AND %1$s > 10 ORDER BY 1, %s"
                        .formatted(first.id(), other.shown(), join, other.id());
            case 5 -> "SELECT %s, %s FROM %s%s%s".formatted(first.id(), nested(first, 2), first.item(), order, page);
            case 6 ->
                "SELECT %s, x.* FROM %s LEFT JOIN LATERAL %s x ON true%s%s"
                        .formatted(first.id(), first.item(), nested(first, 2), order, page);
            case 7 ->
                "SELECT * FROM (SELECT %s, row_number() OVER (%s) AS place FROM %s) ranked WHERE place <= 9 ORDER BY 2"
                        .formatted(first.shown(), order, first.item());
            default ->
                ("WITH RECURSIVE chain AS (SELECT id, boss FROM authors WHERE id = %d UNION %s SELECT a.id, a.boss FROM chain c"
                                + " JOIN authors a ON %s)%s SELECT id, (SELECT max(at) FROM posts WHERE author = chain.id) FROM chain ORDER BY 1")
                        .formatted(
                                (500 + dice.below(7000)) * 3001 % 8009,
                                dice.of("", "ALL"),
                                dice.of("a.id = c.boss", "a.boss = c.id"),
                                dice.of("", " CYCLE id SET looped USING path", " SEARCH DEPTH FIRST BY id SET place"));
        };
    }

    /** Returns a subquery of one row and one column about the rows that are related to an outer one. */
    private String nested(Use outer, int depth) {
        Related related = related(outer);
        Use own = related.use();
        String rows = " FROM " + own.item() + " WHERE " + related.condition();
        String value = depth > 1 && dice.oneIn(2) ? nested(own, depth - 1) : own.shown();
        return switch (dice.below(4)) {
            case 0 -> "(SELECT count(*)" + rows + ")";
            case 1 -> "(SELECT %s%s ORDER BY %s DESC LIMIT 1)".formatted(value, rows, own.id());
            case 2 ->
                "(SELECT coalesce(json_agg(json_build_array(%s, %s) ORDER BY %1$s), '[]')%s)"
                        .formatted(own.id(), value, rows);
            default ->
                "(SELECT json_agg(newest) FROM (SELECT %s, %s AS value%s ORDER BY 1 DESC LIMIT 2) newest)"
                        .formatted(own.id(), value, rows);
        };
    }

    private String some(Use use) {
        return dice.of("", " WHERE " + use.id() + " % 3 = 0", " WHERE " + use.shown() + " IS DISTINCT FROM 'name 5'");
    }

    private Related related(Use outer) {
        Link link = dice.among(LINKS.stream()
                .filter(each -> TABLES.get(each.from()).equals(outer.table()))
                .toList());
        Use use = use(TABLES.get(link.to()));
        return new Related(use, link.condition().formatted(outer.alias(), use.alias()));
    }

    private Use use(Table table) {
        return new Use(table, "t" + ++aliases);
    }
}
