package dev.neki.server.coordinator.transaction;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.Description;
import dev.neki.server.coordinator.call.HelperStatement;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.server.coordinator.call.TypeOids;
import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.helper.HelperCall;
import dev.neki.server.coordinator.helper.HelperDiagnostics;
import dev.neki.server.coordinator.helper.HelperSteps;
import dev.neki.server.coordinator.participant.TransactionClient;
import dev.neki.server.coordinator.snapshot.HeldSnapshot;
import dev.neki.sidecar.Command;
import dev.neki.topology.ShardId;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of a statement's calls go through a helper, and makes those.
 *
 * @param role the role whose rights the statement has, or null if that is the session's
 */
record HelperCalls(Transaction transaction, @Nullable String role) {
    /** Returns the call through a helper, or null if a plain one means the same. */
    @Nullable
    HelperCall of(ShardCall call, @Nullable HeldSnapshot snapshot) {
        HeldSnapshot.Holder holder = holder(call, snapshot);
        if (holder == null && (role == null || isRoutersOwn(call))) {
            return null;
        }
        if (call.is(Trait.STANDALONE)) {
            throw notInDefiner("a statement that runs outside a transaction");
        }
        List<HelperStatement> statements = statements(call);
        if (statements.isEmpty()) {
            return null;
        }
        return new HelperCall(call, statements, steps(call.shard()), holder == null ? null : holder.bind());
    }

    /** Returns the holder that a call reads under, or null if it takes a snapshot of its own. */
    HeldSnapshot.@Nullable Holder holder(ShardCall call, @Nullable HeldSnapshot snapshot) {
        HeldSnapshot.Holder holder = snapshot != null && call.is(Trait.IN_SNAPSHOT) ? snapshot.on(call.shard()) : null;
        return holder != null && statements(call).getFirst().kind() == HelperStatement.Kind.READ ? holder : null;
    }

    /** Describes a statement as the role, which may see other schemas than the session does. */
    Description describe(ShardId shard, String sql, List<Integer> declaredTypes, long epoch) {
        HelperStatement statement = parse(sql, Bindings.MAX_PARAMETERS).getFirst();
        HelperSteps steps = steps(shard);
        List<Integer> types = declaredTypes;
        if (statement.isPreparable()) {
            List<String> reports = new CopyOnWriteArrayList<>();
            ask(shard, steps.prepare(statement, declaredTypes), statement, epoch, notice -> {
                if (notice.sqlState().equals(HelperSteps.REPORT)) {
                    reports.add(notice.message());
                }
            });
            types = Arrays.stream(reports.getLast().split(" "))
                    .filter(oid -> !oid.isEmpty())
                    .map(Integer::parseUnsignedInt)
                    .toList();
            if (!statement.returnsRows()) {
                return new Description(types, null);
            }
        }
        statement = parse(sql, types.size()).getFirst();
        List<ColumnDescription> columns = ask(shard, steps.describe(statement, types), statement, epoch, notice -> {})
                .description()
                .columns();
        return new Description(
                types, statement.returnsRows() || (columns != null && !columns.isEmpty()) ? columns : null);
    }

    static PostgresException notInDefiner(String what) {
        return PostgresException.unsupported(
                "the router cannot run " + what + " with the rights of a SECURITY DEFINER routine's owner",
                "Run it outside the routine.");
    }

    private BufferedReply ask(
            ShardId shard,
            List<Command> commands,
            HelperStatement statement,
            long epoch,
            Consumer<Diagnostic> notices) {
        transaction.snapshots().beforeQuery(shard);
        BufferedReply reply = new BufferedReply(notices);
        transaction
                .join(shard)
                .send(commands, epoch, false, transaction.snapshots().readWait(), reply);
        PostgresException error = reply.await().error();
        transaction.monitor().throwIfFailed();
        if (error != null) {
            throw error instanceof StaleSchemaException
                    ? error
                    : HelperDiagnostics.withPositionIn(statement.sql(), error.diagnostic())
                            .toException();
        }
        return reply;
    }

    /** Whether it only calls a helper that has rights of its own, under a permit that no cursor may be passed. */
    private static boolean isRoutersOwn(ShardCall call) {
        return call.bindings().parameters().stream()
                .anyMatch(parameter -> parameter.isPermit() && requireNonNull(parameter.value()).length == 0);
    }

    private List<HelperStatement> statements(ShardCall call) {
        return parse(call.sql(), call.bindings().count());
    }

    private List<HelperStatement> parse(String sql, int parameters) {
        return transaction
                .helperParser()
                .parse(sql, parameters, transaction.client().standardConformingStrings());
    }

    private HelperSteps steps(ShardId shard) {
        TransactionClient client = transaction.client();
        return new HelperSteps(
                transaction.session().keys().get(client.login().database(), shard),
                role,
                transaction.nextPortal(),
                type -> TypeOids.isUserDefined(type) ? client.typeOnShard(shard, type) : type);
    }
}
