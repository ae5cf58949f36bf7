package dev.neki.server.workflows.reshard.importing;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Quoting;
import dev.neki.server.engine.catalog.SqlRunner;
import java.util.List;
import java.util.stream.Collectors;

/** Sets the sequences of one database to where those of another stand. */
final class SequenceCopy {
    private static final String SEQUENCES =
            "SELECT format('%I.%I', schemaname, sequencename) FROM pg_sequences WHERE schemaname !~ '^(pg_|__neki$)'";

    private static final int SEQUENCES_PER_QUERY = 200;

    /** A sequence's owner may have put a table or a view under its name. A view holds on to what the names then meant. */
    private static final String READ_VIEW = """
            DO $$
            BEGIN
                IF EXISTS (
                    SELECT FROM pg_rewrite r JOIN pg_depend ON (classid, objid) = (r.tableoid, r.oid)
                    JOIN pg_class c ON (c.tableoid, c.oid) = (refclassid, refobjid)
                    WHERE ev_class = 'pg_temp.sequences'::regclass AND c.oid <> ev_class AND relkind <> 'S')
                THEN
                    RAISE object_in_use USING MESSAGE = 'the sequences have changed';
                END IF;
            END $$;
            TABLE pg_temp.sequences;
            DROP VIEW pg_temp.sequences""";

    private SequenceCopy() {}

    /** Reads each sequence itself, as {@code pg_sequences} shows no value for one that is restarted but not called. */
    static void run(SqlRunner from, SqlRunner to) {
        List<String> names = from.values(SEQUENCES);
        for (int start = 0; start < names.size(); start += SEQUENCES_PER_QUERY) {
            String query = names.subList(start, Math.min(names.size(), start + SEQUENCES_PER_QUERY)).stream()
                    .map(name -> "SELECT " + Quoting.string(name) + "::text, last_value, is_called FROM " + name)
                    .collect(Collectors.joining(" UNION ALL "));
            String states = from.rows("CREATE TEMPORARY VIEW sequences AS " + query + "; " + READ_VIEW).stream()
                    .map(state -> state.stream()
                            .map(field -> Quoting.string(requireNonNull(field)))
                            .collect(Collectors.joining(", ", "(", ")")))
                    .collect(Collectors.joining(", "));
            to.rows("SELECT setval(to_regclass(name), value::int8, called::bool) FROM (VALUES " + states
                    + ") AS s (name, value, called)");
        }
    }
}
