package dev.neki.conformance.plpgsql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Request;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Formats;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.server.workflows.advice.PlacementNotices;
import java.util.ArrayList;
import java.util.List;

/** A session on a sharded database and one on plain Postgres, whose every message must agree. */
final class Twins implements AutoCloseable {
    private static final String NO_PLACEMENT = """
            CREATE SCHEMA __neki;
            CREATE FUNCTION __neki.shard_table(regclass, VARIADIC text[] DEFAULT '{}') RETURNS void LANGUAGE sql AS ''""";

    final WireClient router = WireClient.connect(SharedCluster.BY_ID.freshDatabase());
    private final WireClient postgres = WireClient.connect(SharedPostgres.freshDatabase(NO_PLACEMENT));

    void forceInterpreter(boolean forced) {
        router.query(forced ? "SET __neki.force_plan = interpret" : "RESET __neki.force_plan")
                .orThrow();
    }

    /** Runs requests on both, all of them even if one differs, so that the databases stay alike. */
    void compare(List<Request> requests, boolean withContext) {
        List<String> differences = new ArrayList<>();
        for (Request request : requests) {
            List<String> actual = transcript(router, request, withContext);
            List<String> expected = transcript(postgres, request, withContext);
            if (!actual.equals(expected)) {
                differences.add(request.sql() + "\n  router:   " + String.join(" ", actual) + "\n  Postgres: "
                        + String.join(" ", expected));
            }
        }
        assertThat(differences)
                .withFailMessage("%s", String.join("\n", differences))
                .isEmpty();
    }

    private static List<String> transcript(WireClient client, Request request, boolean withContext) {
        if (request instanceof Request.Extended extended) {
            client.send(
                    new FrontendMessage.Parse("", request.sql(), List.of()),
                    new FrontendMessage.Bind("", "", Formats.TEXT, extended.parameters(), Formats.BINARY),
                    new FrontendMessage.Execute("", 0),
                    FrontendMessage.Sync.INSTANCE);
        } else {
            client.send(new FrontendMessage.Query(request.sql()));
        }
        List<String> lines = new ArrayList<>();
        List<String> notices = new ArrayList<>();
        while (true) {
            switch (client.read()) {
                case BackendMessage.NoticeResponse advice
                when advice.diagnostic().sqlState().equals(PlacementNotices.SQL_STATE) -> {}
                case BackendMessage.NoticeResponse notice -> notices.add(show(notice.diagnostic(), false));
                case BackendMessage.ErrorResponse error -> lines.add(show(error.diagnostic(), withContext));
                case BackendMessage.CommandComplete complete -> lines.add(complete.tag());
                case BackendMessage.DataRow row -> {
                    List<String> fields = new ArrayList<>();
                    for (int index = 0; index < row.values().size(); index++) {
                        fields.add(
                                row.values().isNull(index)
                                        ? "NULL"
                                        : "'"
                                                + new String(
                                                        row.values().array(),
                                                        row.values().offset(index),
                                                        row.values().length(index),
                                                        ISO_8859_1)
                                                + "'");
                    }
                    lines.add(fields.toString());
                }
                case BackendMessage.ReadyForQuery ready -> {
                    notices.addAll(lines);
                    notices.add(ready.status().toString());
                    return notices;
                }
                default -> {}
            }
        }
    }

    private static String show(Diagnostic diagnostic, boolean withContext) {
        return diagnostic + " / " + diagnostic.detail() + " / " + diagnostic.hint()
                + (withContext
                        ? " / " + diagnostic.field(Diagnostic.Field.WHERE) + " / "
                                + diagnostic.field(Diagnostic.Field.INTERNAL_QUERY)
                        : "");
    }

    @Override
    public void close() {
        router.close();
        postgres.close();
    }
}
