package dev.neki.server.engine.copy;

import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.plan.write.CopyPlan;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.Execution;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Frame;
import dev.neki.server.engine.sequence.Sequences;
import dev.neki.topology.ShardId;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Runs the COPY plans of all of a router's sessions. */
public final class CopyRunner {
    private final Sequences sequences;
    private final Path spillDirectory;

    public CopyRunner(Sequences sequences, Path spillDirectory) {
        this.sequences = sequences;
        this.spillDirectory = spillDirectory;
    }

    /** Runs a COPY to its end, and returns its command tag. */
    public String run(CopyStatementPlan plan, ExecutionContext context) {
        return switch (plan) {
            case CopyStatementPlan.Into into -> load(into, context);
            case CopyStatementPlan.ByInsert rows ->
                CopyEncoding.of(new CopyOptions(rows.copy().options()), context)
                        .map(charset -> "COPY " + new InsertedRows(context, rows, charset).run())
                        .orElseGet(() -> stage(rows.copy(), rows.target(), context));
            case CopyStatementPlan.Staged staged -> stage(staged.copy(), staged.target(), context);
            case CopyStatementPlan.OutOfAuthoritative out -> exportTable(out, context);
            case CopyStatementPlan.OutOfQuery out -> exportQuery(out.copy(), out.query(), out.sql(), context);
            case CopyStatementPlan.OutOnServer out -> {
                ShardId authoritative = context.schema().topology().authoritativeShard();
                context.shards().lockFor(authoritative, out.query().toSql());
                String text = CopyEncoding.forRelay(out.copy(), out.sql(), context);
                yield new Relay(context, authoritative).onServer(text, text.equals(out.sql()));
            }
            case CopyStatementPlan.Invalid invalid -> throw rejected(invalid.sql(), context);
        };
    }

    private String load(CopyStatementPlan.Into plan, ExecutionContext context) {
        plan.target().lock(context, true);
        Copy copy = plan.copy();
        String sql = plan.sql();
        CopyPlan rows = plan.rows();
        CopyOptions options = new CopyOptions(copy.options());
        Relay relay = new Relay(context, rows.placement().shards().getFirst());
        Copy timed = new Copy(
                copy.table(), copy.columns(), null, true, copy.program(), copy.file(), copy.options(), rows.where());
        String text = timed.equals(copy) ? sql : timed.toSql();
        if (copy.file() != null) {
            return relay.onServer(CopyEncoding.forRelay(timed, text, context), text.equals(sql));
        }
        Optional<Charset> charset = CopyEncoding.of(options, context);
        if (plan.needsOneShard()
                && (rows.timed().isEmpty() || options.isBinary() || charset.isEmpty())
                && CopyEncoding.canRelay(options, context)) {
            String relayed = CopyEncoding.forRelay(timed, text, context);
            return relay.in(relayed, relayed.equals(sql));
        }
        return charset.isEmpty()
                ? stage(copy, plan.target(), context)
                : "COPY "
                        + new Load(context, copy, rows, charset.get(), sequences.functions(context))
                                .run(spillDirectory);
    }

    private static String stage(Copy copy, CopyTarget target, ExecutionContext context) {
        return "COPY " + new StagedLoad(context, copy, target).run();
    }

    private String exportTable(CopyStatementPlan.OutOfAuthoritative plan, ExecutionContext context) {
        Copy copy = plan.copy();
        CopyTarget target = plan.target();
        CopyOptions options = new CopyOptions(copy.options());
        if (copy.file() == null && !CopyEncoding.canRelay(options, context)) {
            target.checkForceQuote(options);
            return exportQuery(copy, target.asQuery(), plan.sql(), context);
        }
        ShardId authoritative = context.schema().topology().authoritativeShard();
        context.shards().lockFor(authoritative, "SELECT FROM ONLY " + target.sql());
        Relay relay = new Relay(context, authoritative);
        String text = CopyEncoding.forRelay(copy, plan.sql(), context);
        boolean verbatim = text.equals(plan.sql());
        return copy.file() == null
                ? relay.out(
                        text, verbatim, options.wireFormat(), target.columns().size())
                : relay.onServer(text, verbatim);
    }

    private String exportQuery(Copy copy, Statement statement, String sql, ExecutionContext context) {
        CopyOptions options = new CopyOptions(copy.options());
        Bindings formats = Bindings.NONE.withResultFormats(List.of(options.wireFormat()));
        Optional<Charset> charset = copy.file() == null ? CopyEncoding.of(options, context) : Optional.empty();
        Frame frame = context.frame();
        try (Execution query =
                context.execute(statement, formats, charset.isPresent() ? frame.inPlace(true) : frame.firstOfSteps())) {
            if (query.columns() == null) {
                throw rejected(sql, context);
            }
            return charset.isPresent()
                    ? "COPY " + new Export(context, options, query, copy.table() != null).run(charset.get())
                    : new StagedExport(context, copy, query).run(spillDirectory);
        }
    }

    /** Has Postgres raise its own error for a statement that cannot be right, unless the catalog has changed meanwhile. */
    private static PostgresException rejected(String sql, ExecutionContext context) {
        ShardId authoritative = context.schema().topology().authoritativeShard();
        new Relay(context, authoritative).withoutData(sql);
        return new PostgresException(
                SqlState.SERIALIZATION_FAILURE, "the table of this COPY, or a privilege on it, has just changed");
    }
}
