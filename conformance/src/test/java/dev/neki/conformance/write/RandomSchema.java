package dev.neki.conformance.write;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Three tables with random placements, keys, defaults, policies, views and triggers. What the triggers do depends on the order of
 * rows only where Postgres defines it, which is for the rows of an INSERT.
 */
final class RandomSchema {
    static final String ROLE = "generated_clerk";

    /** Gives every row of the three tables, and of those that the triggers write. */
    static final String CONTENTS = Stream.of("parent", "child", "other", "journal", "tally")
            .map(table -> "SELECT '%s', t::text FROM %1$s t".formatted(table))
            .collect(Collectors.joining(" UNION ALL "));

    /** Drops all that a schema has besides the {@link #common} objects. */
    static final String DROP = "DROP TABLE parent, child, other, journal, tally CASCADE; DROP SEQUENCE numbers";

    private static final List<String> TABLES = List.of("parent", "child", "other");
    private static final String ROW = "CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END";
    private static final List<String> FUNCTIONS = List.of(
            function(
                    "note",
                    "INSERT INTO journal VALUES (concat_ws(' ', TG_NAME, TG_OP, TG_TABLE_NAME, OLD, NEW)); RETURN "
                            + ROW),
            function(
                    "say",
                    "RAISE NOTICE '% % % % at depth %', TG_NAME, TG_OP, OLD, NEW, pg_trigger_depth(); RETURN " + ROW),
            function(
                    "add_up",
                    "UPDATE tally SET total = total + coalesce(NEW.v, 0) - coalesce(OLD.v, 0) WHERE id = coalesce(NEW.g, OLD.g) % 4; RETURN "
                            + ROW),
            function("skip", "RETURN CASE WHEN coalesce(NEW.v, OLD.v) % 3 <> 0 THEN " + ROW + " END"),
            function("keep", "IF OLD.v % 2 = 0 THEN RETURN OLD; END IF; RETURN NEW"),
            function("touch", "NEW.v := coalesce(NEW.v, 0) + 1; RETURN NEW"),
            function("look_up", "NEW.v := NEW.v + (SELECT count(*) FROM tally WHERE id <= NEW.g); RETURN NEW"),
            function("rekey", "NEW.g := NEW.g + 1; NEW.id := NEW.id + 50; RETURN NEW"),
            function("regroup", "NEW.g := coalesce(NEW.v, 0) % 5; RETURN NEW"),
            function("number", "EXECUTE 'SELECT count(*) FROM ' || TG_ARGV[0] INTO NEW.v; RETURN NEW"),
            function(
                    "sum_up",
                    "INSERT INTO journal SELECT concat_ws(' ', TG_OP, count(*), sum(id)) FROM changed; RETURN NULL"),
            "CREATE FUNCTION rows_now() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT count(*) FROM other); END $$",
            "CREATE FUNCTION rows_then() RETURNS int LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT count(*) FROM other); END $$");

    private final Random random;
    private final List<String> statements = new ArrayList<>();
    private final List<String> placements = new ArrayList<>();
    private boolean overrulesActions;

    RandomSchema(Random random) {
        this.random = random;
        statements.add(
                "CREATE TABLE journal (line text); CREATE TABLE tally (id int PRIMARY KEY, total int); CREATE SEQUENCE numbers");
        place("journal", "", "'line'");
        place("tally", "'id'");
        TABLES.forEach(this::table);
        statements.add("SELECT " + String.join(", ", placements));
        statements.add("INSERT INTO tally SELECT generate_series(0, 3), 0");
        TABLES.forEach(name -> statements.add(
                "INSERT INTO %s (id, g, v, up, code) SELECT i, i %% 5, i %% 7, nullif(i / 2, 0), 'c' || i FROM generate_series(1, 9) i ORDER BY i"
                        .formatted(name)));
        foreignKey("child", "parent");
        foreignKey("other", pick("child", "parent", "other"));
        for (int number = random.nextInt(6); number > 0; number--) {
            trigger("t" + random.nextInt(10) + number, pick(TABLES.toArray(String[]::new)));
        }
        TABLES.forEach(this::viewAndPolicy);
    }

    /** Returns the statements that every schema starts with. */
    static List<String> common() {
        return Stream.concat(
                        Stream.of(
                                "DO $$ BEGIN CREATE ROLE " + ROLE
                                        + "; EXCEPTION WHEN duplicate_object THEN NULL; END $$",
                                "SET check_function_bodies = off"),
                        FUNCTIONS.stream())
                .toList();
    }

    /** Returns the statements that make its tables. */
    List<String> statements() {
        List<String> all = new ArrayList<>(statements);
        all.add("GRANT ALL ON ALL TABLES IN SCHEMA public TO %s; GRANT ALL ON numbers TO %1$s".formatted(ROLE));
        return all;
    }

    /** Returns those that are left to chance. */
    String describe() {
        return statements.stream()
                .filter(sql -> !sql.startsWith("INSERT") && !sql.contains("journal ("))
                .collect(Collectors.joining(";\n     "));
    }

    /** Whether a trigger may overrule the action of a foreign key, which breaks that key in Postgres too. */
    boolean overrulesActions() {
        return overrulesActions;
    }

    private void table(String name) {
        boolean partitioned = name.equals("other") && random.nextInt(3) == 0;
        statements.add(
                "CREATE TABLE %s (id int PRIMARY KEY, g int DEFAULT 1, v int %s, up int %s, code text %s, twice int %s, no bigint %s)%s"
                        .formatted(
                                name,
                                pick("", "", "CHECK (v < 40)"),
                                pick("", "DEFAULT 1"),
                                partitioned ? "" : pick("", "UNIQUE", "UNIQUE", "UNIQUE DEFERRABLE"),
                                pick("", "GENERATED ALWAYS AS (v * 2) STORED"),
                                pick("", "", "DEFAULT nextval('numbers')"),
                                partitioned ? " PARTITION BY HASH (id)" : ""));
        for (int part = 0; partitioned && part < 2; part++) {
            statements.add("CREATE TABLE other_%d PARTITION OF other FOR VALUES WITH (MODULUS 2, REMAINDER %1$d)"
                    .formatted(part));
        }
        place(
                name,
                "'id'",
                name.equals("parent") || partitioned ? "'id'" : "'up'",
                partitioned ? "'id'" : name.equals("child") ? "'up'" : "'g'");
    }

    /** Shards a table by one of some keys, or makes it a reference table, or leaves it unsharded. */
    private void place(String table, String... keys) {
        String key = pick(keys);
        placements.add(
                switch (random.nextInt(6)) {
                    case 0 -> "__neki.reference_table('" + table + "')";
                    case 1 -> "'" + table + " is unsharded'";
                    default -> "__neki.shard_table('" + table + "'" + (key.isEmpty() ? "" : ", " + key) + ")";
                });
    }

    private void foreignKey(String referrer, String referenced) {
        if (random.nextInt(4) > 0) {
            statements.add("ALTER TABLE %s ADD FOREIGN KEY (up) REFERENCES %s ON DELETE %s ON UPDATE %s %s"
                    .formatted(
                            referrer,
                            referenced,
                            action(),
                            action(),
                            pick("", "", "DEFERRABLE", "INITIALLY DEFERRED")));
        }
    }

    private String action() {
        return pick(
                "CASCADE",
                "CASCADE",
                "CASCADE",
                "SET NULL",
                "SET NULL",
                "SET DEFAULT",
                "NO ACTION",
                "NO ACTION",
                "RESTRICT");
    }

    private void viewAndPolicy(String table) {
        statements.add("CREATE VIEW %s_view AS SELECT * FROM %1$s WHERE g <> 3 %s"
                .formatted(table, pick("", "WITH CHECK OPTION")));
        if (random.nextInt(3) == 0) {
            statements.add("ALTER TABLE %s ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON %1$s USING (%s) %s"
                    .formatted(
                            table,
                            pick("g <> 4", "g IN (SELECT id FROM tally)"),
                            pick("", "WITH CHECK (v IS DISTINCT FROM 5)")));
        }
    }

    private void trigger(String name, String table) {
        String events = pick("INSERT", "UPDATE", "UPDATE OF v", "DELETE", "INSERT OR UPDATE OR DELETE");
        String each = " FOR EACH ROW ";
        String definition = switch (random.nextInt(11)) {
            case 0, 1 ->
                "AFTER " + events + " ON %s" + each + "EXECUTE FUNCTION " + pick("note()", "add_up()", "say()");
            case 2 -> pick("BEFORE ", "AFTER ") + events + " ON %s EXECUTE FUNCTION " + pick("note()", "say()");
            case 3, 4 -> "BEFORE " + events + " ON %s" + each + "EXECUTE FUNCTION " + pick("note()", "skip()", "say()");
            case 5 -> "BEFORE UPDATE ON %s" + each + "EXECUTE FUNCTION keep()";
            case 6, 7 ->
                "BEFORE INSERT OR UPDATE ON %s" + each + pick("", "WHEN (NEW.v > 2) ") + "EXECUTE FUNCTION "
                        + pick("touch()", "look_up()", "regroup()");
            case 8 -> "BEFORE INSERT ON %s" + each + "EXECUTE FUNCTION " + pick("rekey()", "number(tally)");
            case 9 ->
                pick(
                                "AFTER INSERT ON %s REFERENCING NEW",
                                "AFTER UPDATE ON %s REFERENCING NEW", "AFTER DELETE ON %s REFERENCING OLD")
                        + " TABLE changed EXECUTE FUNCTION sum_up()";
            default -> "AFTER " + events + " ON %s INITIALLY DEFERRED" + each + "EXECUTE FUNCTION note()";
        };
        overrulesActions |= !table.equals("parent") && (definition.contains("keep()") || definition.contains("skip()"));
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
