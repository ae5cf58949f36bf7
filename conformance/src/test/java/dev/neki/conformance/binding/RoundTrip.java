package dev.neki.conformance.binding;

import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.Request;
import dev.neki.conformance.runner.WireClient;
import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Values;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.sql.Slot;
import dev.neki.planner.sql.SqlText;
import dev.neki.planner.sql.SqlWriter;
import dev.neki.planner.typing.TypeRules;
import dev.neki.server.engine.catalog.CatalogLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs a statement as it is given and as the writer writes its bound tree with functions inlined, and undoes both. */
final class RoundTrip {
    private final WireClient client;
    private final Binder binder;

    RoundTrip(WireClient client, String role, List<String> searchPath) {
        this.client = client;
        Catalog catalog = CatalogLoader.load(
                        Catalog.builtIn(),
                        List.of(),
                        sql -> client.query(sql).orThrow().rows().stream()
                                .map(RoundTrip::texts)
                                .toList())
                .catalog();
        binder = new Binder(catalog, catalog.searchPath(searchPath, role), role);
    }

    Binder binder() {
        return binder;
    }

    /** Returns how the two differ in errors, types, names, rows or what they write. */
    Optional<String> difference(String sql, Values parameters) {
        BoundStatement bound;
        try {
            bound = binder.inline(binder.bind(Parser.parse(sql).getFirst(), List.of()), function -> true);
        } catch (BindException rejected) {
            return rejection(sql, parameters, rejected.sqlState(), rejected);
        } catch (SqlSyntaxException rejected) {
            return rejection(sql, parameters, rejected.sqlState(), rejected);
        }
        SqlText text = new SqlWriter(binder.catalog()).write(bound.root(), bound.outputs(), bound.names());
        List<byte @Nullable []> values = new ArrayList<>();
        for (Slot slot : text.slots()) {
            if (!(slot instanceof Slot.Parameter parameter)) {
                return Optional.of("unbound " + slot + " in " + text.sql());
            }
            values.add(parameter.number() > parameters.size() ? null : parameters.bytes(parameter.number() - 1));
        }
        List<String> checks = contentQueries(bound);
        List<Reply> expected = run(sql, parameters, checks);
        List<Reply> actual = run(text.sql(), Values.of(values), checks);
        return IntStream.range(0, expected.size())
                .mapToObj(step -> Comparison.of(step == 0 ? sql : "", actual.get(step), expected.get(step)))
                .filter(outcome -> outcome.verdict() != Outcome.Verdict.SAME)
                .map(outcome -> outcome.detail() + "\n  from " + text.sql())
                .findFirst()
                .or(() -> mistyped(bound, expected.getFirst()));
    }

    private Optional<String> rejection(String sql, Values parameters, String sqlState, RuntimeException cause) {
        Reply reply = run(sql, parameters, List.of()).getFirst();
        boolean same = reply.error() != null && reply.error().sqlState().equals(sqlState);
        return same
                ? Optional.empty()
                : Optional.of("rejected with " + sqlState + " " + cause.getMessage() + "; Postgres: " + reply.error());
    }

    private Optional<String> mistyped(BoundStatement bound, Reply described) {
        TypeRules rules = new TypeRules(binder.catalog());
        for (int index = 0; index < described.columns().size(); index++) {
            ColumnDescription column = described.columns().get(index);
            SqlType type = rules.base(bound.outputs().get(index).type());
            if (type.oid() != column.typeOid() || type.modifier() != column.typeModifier()) {
                return Optional.of("inferred " + type + " for " + column);
            }
        }
        return Optional.empty();
    }

    private static List<String> contentQueries(BoundStatement bound) {
        List<String> queries = new ArrayList<>();
        Trees.walk(
                bound.root(),
                rel -> {
                    if (rel instanceof Modification write) {
                        queries.add("TABLE "
                                + TypeNames.qualified(
                                        write.target().table().schema(),
                                        write.target().table().name()));
                    }
                },
                scalar -> {});
        return queries;
    }

    private List<Reply> run(String sql, Values parameters, List<String> checks) {
        client.query("BEGIN");
        List<Reply> replies = new ArrayList<>(List.of(client.run(new Request.Extended(sql, parameters, false))));
        checks.forEach(check -> replies.add(client.query(check)));
        client.query("ROLLBACK");
        return replies;
    }

    private static List<@Nullable String> texts(Values row) {
        List<@Nullable String> texts = new ArrayList<>();
        for (int index = 0; index < row.size(); index++) {
            texts.add(row.text(index));
        }
        return texts;
    }
}
