package dev.neki.conformance.write;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Three tables with random placements, keys and triggers. What the triggers do depends on the order of rows only where
 * Postgres defines it, which is for the rows of an INSERT.
 */
final class RandomSchema {
    static final List<String> TABLES = List.of("parent", "child", "other");

    /** These are what the triggers and functions write. */
    static final List<String> RESULTS = List.of("journal", "tally");

    private static final String ROW = "CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END";
    private static final List<String> FUNCTIONS = List.of(
            function(
                    "note",
                    "INSERT INTO journal VALUES (concat_ws(' ', TG_NAME, TG_OP, TG_TABLE_NAME, OLD, NEW)); RETURN "
                            + ROW),
            function(
                    "add_up",
                    "UPDATE tally SET total = total + coalesce(NEW.v, 0) - coalesce(OLD.v, 0) WHERE id = coalesce(NEW.g, OLD.g) % 4; RETURN "
                            + ROW),
            function("skip", "RETURN CASE WHEN coalesce(NEW.v, OLD.v) % 3 <> 0 THEN " + ROW + " END"),
            function("keep", "IF OLD.v % 2 = 0 THEN RETURN OLD; END IF; RETURN NEW"),
            function("touch", "NEW.v := coalesce(NEW.v, 0) + 1; RETURN NEW"),
            function("look_up", "NEW.v := NEW.v + (SELECT count(*) FROM tally WHERE id <= NEW.g); RETURN NEW"),
            function("rekey", "NEW.g := NEW.g + 1; NEW.id := NEW.id + 50; RETURN NEW"),
            function("number", "EXECUTE 'SELECT count(*) FROM ' || TG_ARGV[0] INTO NEW.v; RETURN NEW"),
            function(
                    "sum_up",
                    "INSERT INTO journal SELECT concat_ws(' ', TG_OP, count(*), sum(id)) FROM changed; RETURN NULL"),
            "CREATE FUNCTION rows_now() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT count(*) FROM other); END $$",
            "CREATE FUNCTION rows_then() RETURNS int LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT count(*) FROM other); END $$");

    private final Random random;
    private final List<String> statements = new ArrayList<>();

    RandomSchema(Random random) {
        this.random = random;
        statements.add("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
        statements.add("CREATE TABLE journal (line text); CREATE TABLE tally (id int PRIMARY KEY, total int)");
        place("journal", "", "'line'");
        place("tally", "'id'");
        statements.add("INSERT INTO tally SELECT generate_series(0, 3), 0");
        TABLES.forEach(this::table);
        if (random.nextInt(3) > 0) {
            statements.add("ALTER TABLE child ADD FOREIGN KEY (up) REFERENCES parent"
                    + pick(" ON DELETE CASCADE ON UPDATE CASCADE", " ON DELETE SET NULL ON UPDATE SET NULL", ""));
        }
        statements.addAll(FUNCTIONS);
        for (int number = random.nextInt(6); number > 0; number--) {
            trigger("t" + random.nextInt(10) + number, pick(TABLES.toArray(String[]::new)));
        }
    }

    List<String> statements() {
        return statements;
    }

    private void table(String name) {
        boolean partitioned = name.equals("other") && random.nextInt(3) == 0;
        statements.add("CREATE TABLE %s (id int PRIMARY KEY, g int DEFAULT 1, v int, up int, twice int %s)%s"
                .formatted(
                        name,
                        pick("", "GENERATED ALWAYS AS (v * 2) STORED"),
                        partitioned ? " PARTITION BY HASH (id)" : ""));
        for (int part = 0; partitioned && part < 2; part++) {
            statements.add("CREATE TABLE other_%d PARTITION OF other FOR VALUES WITH (MODULUS 2, REMAINDER %1$d)"
                    .formatted(part));
        }
        place(name, "'id'", "'id'", partitioned ? "'id'" : name.equals("child") ? "'up'" : "'g'");
        statements.add("INSERT INTO %s (id, g, v, up) SELECT i, i %% 5, i %% 7, i %% 6 + 1 FROM generate_series(1, 9) i"
                .formatted(name));
    }

    /** Shards a table by one of some keys, or makes it a reference table, or leaves it unsharded. */
    private void place(String table, String... keys) {
        String key = pick(keys);
        switch (random.nextInt(6)) {
            case 0 -> statements.add("SELECT __neki.reference_table('" + table + "')");
            case 1 -> {}
            default ->
                statements.add("SELECT __neki.shard_table('" + table + "'" + (key.isEmpty() ? "" : ", " + key) + ")");
        }
    }

    private void trigger(String name, String table) {
        String events = pick("INSERT", "UPDATE", "UPDATE OF v", "DELETE", "INSERT OR UPDATE OR DELETE");
        String each = " FOR EACH ROW ";
        String definition = switch (random.nextInt(10)) {
            case 0, 1 -> "AFTER " + events + " ON %s" + each + "EXECUTE FUNCTION " + pick("note()", "add_up()");
            case 2 -> pick("BEFORE ", "AFTER ") + events + " ON %s EXECUTE FUNCTION note()";
            case 3 -> "BEFORE " + events + " ON %s" + each + "EXECUTE FUNCTION " + pick("note()", "skip()");
            case 4 -> "BEFORE UPDATE ON %s" + each + "EXECUTE FUNCTION keep()";
            case 5, 6 ->
                "BEFORE INSERT OR UPDATE ON %s" + each + pick("", "WHEN (NEW.v > 2) ") + "EXECUTE FUNCTION "
                        + pick("touch()", "look_up()");
            case 7 -> "BEFORE INSERT ON %s" + each + "EXECUTE FUNCTION " + pick("rekey()", "number(tally)");
            case 8 ->
                pick(
                                "AFTER INSERT ON %s REFERENCING NEW",
                                "AFTER UPDATE ON %s REFERENCING NEW", "AFTER DELETE ON %s REFERENCING OLD")
                        + " TABLE changed EXECUTE FUNCTION sum_up()";
            default -> "AFTER " + events + " ON %s INITIALLY DEFERRED" + each + "EXECUTE FUNCTION note()";
        };
        statements.add("CREATE " + (definition.contains("DEFERRED") ? "CONSTRAINT " : "") + "TRIGGER " + name + " "
                + definition.formatted(table));
    }

    private static String function(String name, String body) {
        return "CREATE FUNCTION " + name + "() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " + body + "; END $$";
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
