package dev.neki.server.frontend.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Fanout;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.commit.Commit;
import dev.neki.server.coordinator.connection.FlowControl;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.transaction.DirectCalls;
import dev.neki.server.engine.context.BoundArguments;
import dev.neki.server.engine.plancache.Prepared;
import dev.neki.server.engine.plancache.RelayPlan;
import dev.neki.server.engine.plancache.SerialInsert;
import dev.neki.server.engine.portal.Portal;
import dev.neki.server.engine.query.NowParameters;
import dev.neki.server.engine.sequence.ReservedValues;
import dev.neki.server.engine.session.Session;
import dev.neki.server.engine.virtualcatalog.QuotedCode;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Reply;
import dev.neki.topology.ShardId;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs a cached statement on one shard without leaving the event loop, and copies the reply to the client as it is. */
final class Relay implements Reply {

    private final ProtocolHandler handler;
    private final Session session;
    private final ClientOutput output;
    private final DirectCalls calls;
    private Bindings routed = Bindings.NONE;

    /** One view serves every statement, so that choosing a shard allocates none. */
    private final BoundArguments arguments = new BoundArguments() {
        @Override
        public Bindings bindings() {
            return routed;
        }

        @Override
        public @Nullable String setting(String name) {
            return session.settings().current().overrides().get(name);
        }
    };

    private @Nullable BindAndExecute running;
    private @Nullable FlowControl flow;
    private @Nullable Diagnostic error;
    private boolean verbatim;
    private boolean commitsWrite;
    private int tagStart;
    private long rowsSent;
    private long startedAt;

    Relay(ProtocolHandler handler, Session session, ClientOutput output) {
        this.handler = handler;
        this.session = session;
        this.output = output;
        this.calls = new DirectCalls(session.transaction());
    }

    /** Starts the statement if it can be run this way. */
    boolean tryStart(BindAndExecute statement) {
        Portal portal = statement.portal();
        Prepared prepared = portal.prepared();
        boolean alone = portal.invocation().wholeTransaction();
        RelayPlan planned = prepared.relayPlan(alone);
        if (planned == null
                || !portal.invocation().drained()
                || !calls.isPossible(alone)
                || !output.charset().equals(UTF_8)
                || (!alone && NowParameters.areIn(portal.bindings()))
                || (prepared.hasShardLocalTypes() && hasBinary(portal.bindings()))) {
            return false;
        }
        if (planned.uniqueKey() != null) {
            return tryByUniqueKey(statement, planned, planned.uniqueKey());
        }
        SerialInsert serial = planned.serial();
        if (serial == null) {
            return tryStart(statement, planned, portal.bindings(), () -> true);
        }
        ReservedValues reserved = session.reservedValues();
        OptionalLong next = reserved.peek(prepared.schema(), serial.sequence());
        Bindings given =
                next.isEmpty() || session.transaction().characteristics().readOnly()
                        ? null
                        : serial.bind(portal.bindings(), next.getAsLong());
        return given != null
                && tryStart(
                        statement,
                        planned,
                        given,
                        () -> reserved.take(prepared.schema(), serial.sequence(), next.getAsLong()));
    }

    /** Takes the values of the plan's parameters, and a last condition, which has an effect if it holds. */
    private boolean tryStart(BindAndExecute statement, RelayPlan planned, Bindings given, BooleanSupplier claim) {
        Route route = planned.route();
        List<ShardId> shards = route.shards() instanceof ShardSelector.AnyOf any
                ? List.of(session.transaction().preferred(any.candidates()))
                : withArguments(given, route.shards()::select);
        if (shards.size() > 1 || !admits(statement.portal(), planned, shards.getFirst())) {
            return false;
        }
        if (planned.keys() != null) {
            OneShotInsert insert = new OneShotInsert(handler, session, output, statement);
            List<ShardCall> all = insert.calls(planned, planned.keys(), given, shards.getFirst());
            if (all == null || !claim.getAsBoolean()) {
                return false;
            }
            insert.start(planned, all);
            return true;
        }
        if (!claim.getAsBoolean()) {
            return false;
        }
        begin(statement);
        send(statement, planned, given, shards.getFirst(), this);
        return true;
    }

    /** Sends a read to the shard that its key's index names. If no row is there, the executor runs the statement. */
    private boolean tryByUniqueKey(BindAndExecute statement, RelayPlan planned, ShardSelector.ByGlobalKey key) {
        List<Long> hashes = withArguments(statement.portal().bindings(), key::hashes);
        if (hashes == null
                || hashes.size() > 1
                || session.settings().current().routing().fanout() != Fanout.SCATTER
                || session.transaction().characteristics().isolation().hasTransactionSnapshot()) {
            return false;
        }
        begin(statement);
        handler.suspend();
        Futures.detach(session.rowLocator()
                .locate(key.index(), hashes.getFirst())
                .thenAccept(shard -> located(statement, planned, shard.orElse(null))));
        return true;
    }

    private void located(BindAndExecute statement, RelayPlan planned, @Nullable ShardId shard) {
        Portal portal = statement.portal();
        try {
            if (shard != null
                    && calls.isPossible(portal.invocation().wholeTransaction())
                    && admits(portal, planned, shard)) {
                send(statement, planned, portal.bindings(), shard, new UntilFirstRow(this, this::leaveToExecutor));
            } else {
                leaveToExecutor();
            }
        } catch (RuntimeException failure) {
            finish();
            handler.resumeWithFailure(failure);
        }
    }

    /** Whether all that must precede the statement on its shard can be sent without blocking. */
    private boolean admits(Portal portal, RelayPlan planned, ShardId shard) {
        return (!planned.effects().writes()
                        || calls.admitsWrite(shard, portal.invocation().wholeTransaction()))
                && session.clock().admits(planned.time(), portal.prepared().schema(), shard);
    }

    private void leaveToExecutor() {
        BindAndExecute statement = finish();
        handler.resumeWith(() -> statement.run(session, output));
    }

    private void begin(BindAndExecute statement) {
        running = statement;
        error = null;
        tagStart = -1;
        rowsSent = 0;
        session.meter().running(statement.portal().prepared());
        startedAt = System.nanoTime();
    }

    private void send(BindAndExecute statement, RelayPlan planned, Bindings given, ShardId shard, Reply reply) {
        Prepared prepared = statement.portal().prepared();
        boolean alone = statement.portal().invocation().wholeTransaction();
        Route route = planned.route();
        Bindings bindings = planned.bindings(given, session.clock());
        Effects effects = planned.effects();
        flow = calls.prepare(shard, alone, access(effects, prepared), effects.usesData(), planned.tables());
        verbatim = route.verbatim() && planned.serial() == null;
        commitsWrite = alone && effects.writes();
        handler.suspend();
        List<Command> commands =
                List.of(new Command.Bind("", planned.statement(), bindings.encode()), Command.Execute.UNNAMED);
        calls.send(shard, commands, prepared.schema().epoch(), reply);
    }

    private <T extends @Nullable Object> T withArguments(Bindings bindings, Function<BoundArguments, T> work) {
        routed = bindings;
        try {
            return work.apply(arguments);
        } finally {
            routed = Bindings.NONE;
        }
    }

    private static DirectCalls.Access access(Effects effects, Prepared prepared) {
        if (effects.writes()) {
            return DirectCalls.Access.WRITE;
        }
        if (effects.locksRows()) {
            return DirectCalls.Access.LOCK;
        }
        return prepared.isBrief() ? DirectCalls.Access.BRIEF_READ : DirectCalls.Access.READ;
    }

    private static boolean hasBinary(Bindings bindings) {
        return bindings.resultFormats().contains(Format.BINARY)
                || bindings.parameters().stream().anyMatch(parameter -> parameter.format() == Format.BINARY);
    }

    void clientCaughtUp() {
        if (flow != null) {
            flow.resume();
        }
    }

    @Override
    public void rows(ByteBuf buffer, int offset, int length, int count) {
        rowsSent += count;
        output.buffer().writeBytes(buffer, offset, length);
        flushIfFull();
    }

    private void flushIfFull() {
        if (output.isFull()) {
            output.flush();
            if (!output.isWritable() && flow != null && session.transaction().failure() == null) {
                flow.pause();
            }
        }
    }

    @Override
    public void message(byte type, ByteBuf buffer, int offset, int length) {
        switch (type) {
            case '2' -> requireNonNull(running).opened(output);
            case 'E' -> error = forClient(((BackendMessage.ErrorResponse) decode(buffer, offset, length)).diagnostic());
            case 'N' -> {
                Diagnostic notice = ((BackendMessage.NoticeResponse) decode(buffer, offset, length)).diagnostic();
                if (notice.position() > 0) {
                    // It is about the statement's text, so the client got it when the statement was described.
                    return;
                }
                byte[] tag = takeTag();
                output.write(new BackendMessage.NoticeResponse(QuotedCode.asWritten(notice)));
                flushIfFull();
                if (tag.length > 0) {
                    tagStart = output.buffer().writerIndex();
                    output.buffer().writeBytes(tag);
                }
            }
            default -> {
                tagStart = output.buffer().writerIndex();
                output.buffer().writeBytes(buffer, offset, length);
            }
        }
    }

    /** Takes back a simple query's last tag, which says that it has committed, and so follows all that the commit says. */
    private byte[] takeTag() {
        if (tagStart < 0 || requireNonNull(running).style() != BindAndExecute.Style.LAST_OF_SIMPLE) {
            return new byte[0];
        }
        ByteBuf buffer = output.buffer();
        byte[] tag = ByteBufUtil.getBytes(buffer, tagStart, buffer.writerIndex() - tagStart);
        buffer.writerIndex(tagStart);
        return tag;
    }

    private static BackendMessage decode(ByteBuf buffer, int offset, int length) {
        return BackendMessage.read(buffer.slice(offset, length), UTF_8);
    }

    private Diagnostic forClient(Diagnostic diagnostic) {
        PostgresException canceled = session.transaction().failure();
        if (diagnostic.isFatal() && commitsWrite) {
            return Commit.outcomeUnknown(diagnostic.message()).diagnostic();
        }
        if (canceled != null) {
            return canceled.diagnostic();
        }
        return (verbatim ? diagnostic : diagnostic.withPosition(0)).withSeverity(Diagnostic.Severity.ERROR);
    }

    @Override
    public void ready(byte status) {
        BindAndExecute statement = finish();
        if (error == null) {
            statement.ended(session, System.nanoTime() - startedAt, rowsSent, 1);
            handler.resume();
        } else {
            failWith(statement, error);
        }
    }

    @Override
    public void turnedBack(long epoch, byte status) {
        session.schema().heardOf(epoch);
        leaveToExecutor();
    }

    @Override
    public void failed(Diagnostic cause, boolean sent) {
        Diagnostic.Severity severity = sent ? Diagnostic.Severity.FATAL : Diagnostic.Severity.ERROR;
        failWith(finish(), error == null ? forClient(cause.withSeverity(severity)) : error);
    }

    private void failWith(BindAndExecute statement, Diagnostic cause) {
        if (tagStart >= 0 && statement.style() == BindAndExecute.Style.LAST_OF_SIMPLE) {
            // A simple query's last tag says that it has committed.
            output.buffer().writerIndex(tagStart);
        }
        handler.resumeWithFailure(cause.toException());
    }

    private BindAndExecute finish() {
        BindAndExecute statement = requireNonNull(running);
        running = null;
        flow = null;
        return statement;
    }
}
