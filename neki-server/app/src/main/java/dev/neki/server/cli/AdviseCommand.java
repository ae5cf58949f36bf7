package dev.neki.server.cli;

import dev.neki.server.demo.RowTable;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Prints {@code __neki.advice}, and the call that follows its first line. */
@Command(
        name = "advise",
        description = "Ranks shard keys and reference tables by the statements that a router has seen.")
@SuppressWarnings("NullAway.Init") // Picocli fills the fields in.
final class AdviseCommand implements Callable<Integer> {
    private static final String ADVICE = """
            WITH advice AS MATERIALIZED (SELECT *, format('%I.%I', schema_name, table_name) AS name FROM __neki.advice)
            SELECT name AS table, coalesce(nullif(array_to_string(shard_key, ', '), ''), CASE placement WHEN 'sharded' THEN '(random)' ELSE '(reference)' END)
                || CASE WHEN is_current THEN ' *' ELSE '' END AS key,
                gain, calls, single_shard_calls AS "single-shard", colocated_calls AS "co-located", skew,
                CASE WHEN gain <= 0 THEN '' WHEN placement = 'reference' THEN format('SELECT __neki.reference_table(%L)', name)
                    ELSE format('SELECT __neki.shard_table(%s)', (SELECT string_agg(quote_literal(part), ', ') FROM unnest(name || shard_key) part))
                END AS how
            FROM advice ORDER BY rank""";

    @Mixin
    RouterAccess router;

    @Option(
            names = "--lines",
            paramLabel = "N",
            description = "How many candidates to show (default: ${DEFAULT-VALUE}).")
    int lines = 20;

    @Spec
    CommandSpec command;

    @Override
    public Integer call() throws SQLException {
        try (Connection connection = router.connect();
                PreparedStatement query = connection.prepareStatement(ADVICE)) {
            command.commandLine()
                    .getOut()
                    .println(RowTable.of(query.executeQuery(), lines).format());
        }
        return 0;
    }
}
