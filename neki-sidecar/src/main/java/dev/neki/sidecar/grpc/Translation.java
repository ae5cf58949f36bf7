package dev.neki.sidecar.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.UnsafeByteOperations;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Fence;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.PoolStatistics;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.ServerState;
import dev.neki.sidecar.Settings;
import dev.neki.sidecar.ShardStatement;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.TableSet;
import dev.neki.sidecar.grpc.v1.Failure;
import dev.neki.sidecar.grpc.v1.FenceKind;
import dev.neki.sidecar.grpc.v1.Inventory;
import dev.neki.sidecar.grpc.v1.Session;
import dev.neki.sidecar.grpc.v1.State;
import dev.neki.sidecar.grpc.v1.Step;
import dev.neki.sidecar.grpc.v1.Waiters;
import dev.neki.sidecar.grpc.v1.Work;
import dev.neki.sidecar.pool.Connection;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Turns the transport's values into protobuf messages and back. */
final class Translation {
    /** The entry among a session's settings that carries {@link Settings#mayDefine}, with spaces between the names. */
    private static final String MAY_DEFINE = "__neki.may_define";

    private Translation() {}

    /** Writes all of a request but its login and settings. */
    static Work.Builder work(Request request) {
        Work.Builder work = Work.newBuilder()
                .setEpoch(request.epoch())
                .setKeep(request.keep())
                .setWaitsFor(
                        switch (request.waitsFor()) {
                            case NOBODY -> Work.Wait.NOBODY;
                            case COMMITTERS -> Work.Wait.COMMITTERS;
                            case SNAPSHOT_TAKERS -> Work.Wait.SNAPSHOT_TAKERS;
                            case ANYBODY -> Work.Wait.ANYBODY;
                        })
                .setAdmission(
                        switch (request.admission()) {
                            case QUEUED -> Work.Admission.QUEUED;
                            case AT_ONCE -> Work.Admission.AT_ONCE;
                            case IN_GATE -> Work.Admission.IN_GATE;
                        })
                .setTables(request.tables().bits())
                .setDirties(request.dirties())
                .setHoldsOthers(request.holdsOthers())
                .setLockTimeoutMillis(request.lockTimeout().toMillis());
        request.prelude().forEach(work::addPrelude);
        for (Command command : request.commands()) {
            work.addSteps(step(command));
        }
        return work;
    }

    static Request request(Work work, Login login, Settings settings) {
        List<Command> commands = new ArrayList<>(work.getStepsCount());
        for (Step step : work.getStepsList()) {
            commands.add(command(step));
        }
        return new Request(
                login,
                settings,
                work.getEpoch(),
                work.getPreludeList(),
                commands,
                work.getKeep(),
                switch (work.getWaitsFor()) {
                    case NOBODY -> Request.Wait.NOBODY;
                    case COMMITTERS -> Request.Wait.COMMITTERS;
                    case SNAPSHOT_TAKERS -> Request.Wait.SNAPSHOT_TAKERS;
                    case ANYBODY, UNRECOGNIZED -> Request.Wait.ANYBODY;
                },
                work.getDirties(),
                work.getHoldsOthers(),
                Duration.ofMillis(work.getLockTimeoutMillis()),
                switch (work.getAdmission()) {
                    case QUEUED -> Request.Admission.QUEUED;
                    case AT_ONCE -> Request.Admission.AT_ONCE;
                    case IN_GATE, UNRECOGNIZED -> Request.Admission.IN_GATE;
                },
                new TableSet(work.getTables()));
    }

    static Session session(Login login, Settings settings) {
        Session.Builder session = Session.newBuilder().setDatabase(login.database());
        switch (login) {
            case Login.Client client -> session.setRole(client.role()).setClientKey(client.clientKey());
            case Login.Internal internal -> session.setInternal(true);
            case Login.Listening listening -> session.setListening(true);
        }
        settings.values()
                .forEach((name, value) -> session.addSettings(
                        Session.Setting.newBuilder().setName(name).setValue(value)));
        if (!settings.mayDefine().isEmpty()) {
            session.addSettings(
                    Session.Setting.newBuilder().setName(MAY_DEFINE).setValue(String.join(" ", settings.mayDefine())));
        }
        return session.build();
    }

    static Login login(Session session) {
        if (session.getListening()) {
            return new Login.Listening(session.getDatabase());
        }
        return session.getInternal()
                ? new Login.Internal(session.getDatabase())
                : new Login.Client(session.getDatabase(), session.getRole(), session.getClientKey());
    }

    static Settings settings(Session session) {
        Map<String, String> values = new LinkedHashMap<>();
        session.getSettingsList().forEach(setting -> values.put(setting.getName(), setting.getValue()));
        String mayDefine = values.remove(MAY_DEFINE);
        return new Settings(values, mayDefine == null ? Set.of() : Set.copyOf(List.of(mayDefine.split(" "))));
    }

    private static Step.Builder step(Command command) {
        Step.Builder step = Step.newBuilder();
        return switch (command) {
            case Command.Bind bind ->
                withStatement(step, bind.statement())
                        .setKind(Step.Kind.BIND)
                        .setPortal(bind.portal())
                        .setArguments(UnsafeByteOperations.unsafeWrap(bind.arguments()));
            case Command.Execute execute ->
                step.setKind(Step.Kind.EXECUTE).setPortal(execute.portal()).setMaxRows(execute.maxRows());
            case Command.DescribeStatement describe ->
                withStatement(step, describe.statement()).setKind(Step.Kind.DESCRIBE_STATEMENT);
            case Command.DescribePortal describe ->
                step.setKind(Step.Kind.DESCRIBE_PORTAL).setPortal(describe.portal());
            case Command.ClosePortal close ->
                step.setKind(Step.Kind.CLOSE_PORTAL).setPortal(close.portal());
            case Command.Query query -> step.setKind(Step.Kind.QUERY).setSql(query.sql());
        };
    }

    private static Command command(Step step) {
        return switch (step.getKind()) {
            case BIND ->
                new Command.Bind(
                        step.getPortal(), statement(step), step.getArguments().toByteArray());
            case EXECUTE -> new Command.Execute(step.getPortal(), step.getMaxRows());
            case DESCRIBE_STATEMENT -> new Command.DescribeStatement(statement(step));
            case DESCRIBE_PORTAL -> new Command.DescribePortal(step.getPortal());
            case CLOSE_PORTAL -> new Command.ClosePortal(step.getPortal());
            case QUERY -> new Command.Query(step.getSql());
            case KIND_UNSPECIFIED, UNRECOGNIZED ->
                throw new IllegalArgumentException("unknown kind of step " + step.getKindValue());
        };
    }

    private static Step.Builder withStatement(Step.Builder step, ShardStatement statement) {
        return step.setSql(statement.sql())
                .addAllParameterTypes(statement.parameterTypes())
                .setScope(statement.scope());
    }

    private static ShardStatement statement(Step step) {
        return new ShardStatement(step.getSql(), step.getParameterTypesList(), step.getScope());
    }

    static State state(ServerState state) {
        return State.newBuilder()
                .setSystem(state.system())
                .setStandby(state.standby())
                .setTimeline(state.timeline())
                .setPosition(state.position())
                .setInserted(state.inserted())
                .setPreparedNanos(state.preparedAge().toNanos())
                .setSynchronous(state.synchronous())
                .setFence(FenceKind.valueOf(state.fence().name()))
                .build();
    }

    static ServerState state(State state) {
        if (state.hasFailure()) {
            throw diagnostic(state.getFailure()).toException();
        }
        return new ServerState(
                state.getSystem(),
                state.getStandby(),
                state.getTimeline(),
                state.getPosition(),
                state.getInserted(),
                Duration.ofNanos(state.getPreparedNanos()),
                state.getSynchronous(),
                Fence.valueOf(state.getFence().name()));
    }

    static Failure failure(Diagnostic cause, boolean sent) {
        ByteBuf out = Unpooled.buffer();
        BackendMessage.write(out, new BackendMessage.ErrorResponse(cause), UTF_8);
        return Failure.newBuilder()
                .setError(UnsafeByteOperations.unsafeWrap(out.nioBuffer()))
                .setSent(sent)
                .build();
    }

    static Diagnostic diagnostic(Failure failure) {
        byte[] error = failure.getError().toByteArray();
        return Connection.diagnostic(Unpooled.wrappedBuffer(error), 0, error.length);
    }

    static Inventory inventory(List<Sidecar.Backend> backends, List<PoolStatistics> pools) {
        Inventory.Builder inventory = Inventory.newBuilder();
        for (Sidecar.Backend backend : backends) {
            inventory.addBackends(Inventory.Backend.newBuilder()
                    .setPid(backend.pid())
                    .setDatabase(backend.database())
                    .setRole(backend.role())
                    .setOwner(backend.owner())
                    .setPinned(backend.pinned())
                    .setRunningSql(backend.running().text())
                    .setRunningSqlIsWhole(backend.running().isWhole()));
        }
        for (PoolStatistics pool : pools) {
            inventory.addPools(Inventory.Pool.newBuilder()
                    .setName(pool.pool())
                    .setCapacity(pool.capacity())
                    .setOpen(pool.open())
                    .setIdle(pool.idle())
                    .setWaiting(pool.waiting())
                    .setLoans(pool.loans())
                    .setWaits(pool.waits())
                    .setWaitMicros(pool.waitMicros())
                    .setTimeouts(pool.timeouts())
                    .setOpened(pool.opened())
                    .setEvicted(pool.evicted()));
        }
        return inventory.build();
    }

    static List<Sidecar.Backend> backends(Inventory inventory) {
        return inventory.getBackendsList().stream()
                .map(backend -> new Sidecar.Backend(
                        backend.getPid(),
                        backend.getDatabase(),
                        backend.getRole(),
                        backend.getOwner(),
                        backend.getPinned(),
                        new Sidecar.RunningSql(backend.getRunningSql(), backend.getRunningSqlIsWhole())))
                .toList();
    }

    static Waiters waiters(List<Sidecar.Waiting> all) {
        Waiters.Builder waiters = Waiters.newBuilder();
        all.forEach(waiting -> waiters.addWaiting(Waiters.Waiting.newBuilder()
                .setOwner(waiting.owner())
                .setHoldsOthers(waiting.holdsOthers())
                .setMicros(waiting.micros())));
        return waiters.build();
    }

    static List<Sidecar.Waiting> waiters(Waiters waiters) {
        return waiters.getWaitingList().stream()
                .map(waiting -> new Sidecar.Waiting(waiting.getOwner(), waiting.getHoldsOthers(), waiting.getMicros()))
                .toList();
    }

    static List<PoolStatistics> statistics(Inventory inventory) {
        return inventory.getPoolsList().stream()
                .map(pool -> new PoolStatistics(
                        pool.getName(),
                        pool.getCapacity(),
                        pool.getOpen(),
                        pool.getIdle(),
                        pool.getWaiting(),
                        pool.getLoans(),
                        pool.getWaits(),
                        pool.getWaitMicros(),
                        pool.getTimeouts(),
                        pool.getOpened(),
                        pool.getEvicted()))
                .toList();
    }
}
