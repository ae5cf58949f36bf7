package dev.neki.conformance.plpgsql;

import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Writes a small DO block over the table {@code accounts}. It always ends, and its outcome does not depend on any plan. */
final class RandomProgram {
    private static final Pattern HOLE = Pattern.compile("<(int|num|text|bool|any|key|steps|variable)>");

    private static final String STATE = "RAISE NOTICE '% % % % % % % % % %', i, s, n, t, v, b, a, r, p, FOUND;";

    private static final List<String> SIMPLE_STEPS = List.of(
            "i := <int>;",
            "s := <int>;",
            "n := <num>;",
            "t := <text>;",
            "v := <text>;",
            "b := <bool>;",
            "<variable> := <any>;",
            "p := <int>;",
            "a[<key>] := <int>;",
            "a := ARRAY[<int>, <int>];",
            "r.balance := <num>;",
            "r.owner := <any>;",
            "r := ROW(<int>, <text>, <num>);",
            "RAISE NOTICE '%, %%, %', <any>, <any>;",
            STATE,
            "SELECT * INTO r FROM accounts WHERE id = <key>;",
            "SELECT id, owner, balance INTO <variable>, t, n FROM accounts WHERE id > <key> ORDER BY id;",
            "SELECT id INTO STRICT i FROM accounts WHERE id BETWEEN 6 AND <key>;",
            "i := count(*) FROM accounts WHERE balance > n;",
            "UPDATE accounts SET balance = balance + coalesce(n, 1) WHERE id = <key> RETURNING balance INTO n;",
            "UPDATE accounts SET balance = 7 WHERE id > <key>; GET DIAGNOSTICS i = ROW_COUNT;",
            "INSERT INTO accounts VALUES (<key> + 6, t, 1);",
            "DELETE FROM accounts WHERE id = i;",
            "PERFORM FROM accounts WHERE owner = t;",
            "EXECUTE 'SELECT owner FROM accounts WHERE id = $1' INTO v USING <key>;",
            "CALL twice(i, t);",
            "ASSERT <bool> IS NOT NULL, <text>;",
            "IF <bool> THEN RAISE 'at %', <any> USING ERRCODE = 'division_by_zero'; END IF;");

    private static final List<String> COMPOUND_STEPS = List.of(
            "IF <bool> THEN <steps> ELSIF <bool> THEN <steps> ELSE <steps> END IF;",
            "CASE <int> WHEN 1, 2 THEN <steps> WHEN <int> THEN <steps> ELSE <steps> END CASE;",
            "CASE WHEN <bool> THEN <steps> WHEN i > 0 THEN <steps> END CASE;",
            "FOR i IN 1..2 LOOP <steps> CONTINUE WHEN <bool>; <steps> END LOOP;",
            "FOR k IN REVERSE 5..<key> BY 2 LOOP t := t || k; <steps> EXIT WHEN <bool>; END LOOP;",
            "FOR r IN SELECT * FROM accounts WHERE id < <key> ORDER BY id DESC LIMIT 2 LOOP <steps> END LOOP;",
            "FOREACH s IN ARRAY a[1:2] LOOP <steps> END LOOP;",
            "<<named>> DECLARE k int := 0; BEGIN WHILE k < 2 LOOP k := k + 1; <steps> EXIT named WHEN <bool>; END LOOP; <steps> END;",
            "DECLARE i bigint := <int>; t text NOT NULL := <text>; BEGIN <steps> END;",
            "BEGIN <steps> EXCEPTION WHEN data_exception OR unique_violation THEN RAISE NOTICE '% %', SQLSTATE, SQLERRM; <steps> END;",
            "BEGIN <steps> RAISE no_data_found; EXCEPTION WHEN OTHERS THEN t := SQLSTATE; IF <bool> THEN RAISE; END IF; END;");

    private final Random random;

    RandomProgram(long seed) {
        random = new Random(seed);
    }

    String block() {
        String guarded =
                "BEGIN <steps> EXCEPTION WHEN OTHERS OR assert_failure THEN RAISE NOTICE '% %', SQLSTATE, SQLERRM; END;\n"
                        + STATE + "\n";
        return fill("""
                DO $$ DECLARE i int := 3; s smallint := 2; n numeric(7, 2) := 1.5; t text := 'ann'; v varchar(5); b bool := true;
                a int[] := '{4,NULL,6}'; r accounts; p positive := 1; BEGIN
                """ + guarded.repeat(3) + "END $$", 0);
    }

    private String fill(String template, int depth) {
        return HOLE.matcher(template)
                .replaceAll(hole -> Matcher.quoteReplacement(fill(choose(hole.group(1), depth), depth + 1)));
    }

    private String choose(String kind, int depth) {
        boolean leaf = depth > 3 || random.nextInt(3) > 0;
        return switch (kind) {
            case "int" ->
                leaf
                        ? of("i", "i", "s", "p", "a[1]", "a[2]", "r.id", "0", "1", "2", "(-7)", "30000")
                        : of(
                                "(i + <int>)",
                                "(s * <int>)",
                                "(<int> / s)",
                                "(<int> % i)",
                                "(s - <int>)",
                                "length(<text>)",
                                "coalesce(<int>, 4)");
            case "num" ->
                leaf
                        ? of("n", "n", "r.balance", "0.125", "2.50", "1e3")
                        : of("(n * <num>)", "(<num> + <int>)", "(<int> / n)", "(<num> - <num>)");
            case "text" ->
                leaf
                        ? of("t", "t", "v", "r.owner", "'12'", "'yes'", "'a \"b'", "''")
                        : of("(t || <text>)", "(v || <any>)", "(<num> || t)", "upper(<text>)");
            case "bool" ->
                leaf
                        ? of("b", "FOUND", "(i > s)", "(t = 'ann')", "(r IS NULL)", "(v IS NULL)")
                        : of(
                                "(<int> <= <num>)",
                                "(<text> <> <text>)",
                                "(b AND <bool>)",
                                "(b OR <bool>)",
                                "(NOT <bool>)",
                                "EXISTS (SELECT FROM accounts WHERE id = i)");
            case "any" -> of("<int>", "<num>", "<text>", "<bool>");
            case "key" -> of("1", "2", "3", "5", "7", "9");
            case "variable" -> of("i", "s", "n", "t", "v", "b", "p");
            default -> several(() -> among(depth > 1 || random.nextInt(3) > 0 ? SIMPLE_STEPS : COMPOUND_STEPS));
        };
    }

    private String several(Supplier<String> step) {
        return IntStream.range(0, 1 + random.nextInt(3))
                .mapToObj(index -> step.get())
                .collect(Collectors.joining("\n"));
    }

    private String of(String... choices) {
        return among(List.of(choices));
    }

    private String among(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
