package dev.neki.conformance.runner;

import dev.neki.conformance.runner.Outcome.Verdict;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.Values;
import dev.neki.server.embedded.Endpoint;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Plays a script's cases on one database, which it sets up whenever a case may have changed it. A case is recorded on
 * Postgres once, and can then be checked on any number of routers.
 */
public final class Player {
    /** A request, and what Postgres replied. */
    public record Exchange(Request request, Reply reply) {}

    /** What Postgres replied during a case, and to the script's checks after it. */
    public record Recording(List<Exchange> during, List<Exchange> after) {
        /** Returns the first error during the case, or null. */
        public @Nullable Diagnostic firstError() {
            return during.stream()
                    .map(exchange -> exchange.reply().error())
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElse(null);
        }
    }

    private final Script script;
    private final Supplier<WireClient> database;
    private boolean isSetUp;

    public Player(Script script, Endpoint database) {
        this(script, () -> WireClient.connect(database));
    }

    /** Makes a player that takes each of its connections from a supplier. */
    public Player(Script script, Supplier<WireClient> database) {
        this.script = script;
        this.database = database;
    }

    /** Runs a case on plain Postgres. */
    public Recording record(Case each) {
        setUp();
        return new Recording(record(each.requests()), record(script.after()));
    }

    /** Runs what was recorded on a router, and returns the first difference. */
    public Outcome check(Recording recording) {
        try {
            setUp();
            Outcome outcome = check(recording.during());
            return outcome.verdict() == Verdict.SAME ? check(recording.after()) : outcome;
        } catch (PostgresException error) {
            return new Outcome(Comparison.verdictOf(error.sqlState()), error.sqlState() + " " + error.getMessage());
        } catch (UncheckedIOException failure) {
            return new Outcome(Verdict.FAILED, failure.toString());
        }
    }

    private void setUp() {
        if (!isSetUp) {
            try (WireClient client = database.get()) {
                script.setup().forEach(request -> client.run(request).orThrow());
            }
        }
        isSetUp = script.readOnly();
    }

    private List<Exchange> record(List<Request> requests) {
        List<Exchange> exchanges = new ArrayList<>();
        if (requests.isEmpty()) {
            return exchanges;
        }
        try (WireClient client = database.get()) {
            for (Request request : requests) {
                Reply reply = client.run(request);
                if (request instanceof Request.Generate) {
                    for (Values row : reply.rows()) {
                        Request generated = new Request.Simple(Objects.requireNonNull(row.text(0)), "");
                        exchanges.add(new Exchange(generated, client.run(generated)));
                    }
                } else {
                    exchanges.add(new Exchange(request, reply));
                }
            }
        }
        return exchanges;
    }

    private Outcome check(List<Exchange> exchanges) {
        if (exchanges.isEmpty()) {
            return Outcome.SAME;
        }
        try (WireClient client = database.get()) {
            Outcome first = Outcome.SAME;
            // Without a setup, the next case starts from what the rest of this one leaves.
            for (Exchange exchange : exchanges) {
                if (first.verdict() == Verdict.SAME) {
                    first = Comparison.of(exchange.request().sql(), client.run(exchange.request()), exchange.reply());
                } else if (script.setup().isEmpty()) {
                    client.run(exchange.request());
                }
            }
            return first;
        }
    }
}
