package dev.neki.sidecar.remote;

import dev.neki.sidecar.Fence;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.PoolStatistics;
import dev.neki.sidecar.ServerState;
import dev.neki.sidecar.Settings;
import dev.neki.sidecar.ShardStatement;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.remote.v1.Answer;
import dev.neki.sidecar.remote.v1.FenceKind;
import dev.neki.sidecar.remote.v1.LoginValue;
import dev.neki.sidecar.remote.v1.SettingsValue;
import dev.neki.sidecar.remote.v1.StatementValue;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Turns the transport's values into protobuf messages and back. */
final class Translation {
    private Translation() {}

    static LoginValue login(Login login) {
        LoginValue.Builder value = LoginValue.newBuilder().setDatabase(login.database());
        switch (login) {
            case Login.Client client -> value.setRole(client.role()).setClientKey(client.clientKey());
            case Login.Internal internal -> value.setInternal(true);
            case Login.Listening listening -> value.setListening(true);
        }
        return value.build();
    }

    static Login login(LoginValue value) {
        if (value.getListening()) {
            return new Login.Listening(value.getDatabase());
        }
        return value.getInternal()
                ? new Login.Internal(value.getDatabase())
                : new Login.Client(value.getDatabase(), value.getRole(), value.getClientKey());
    }

    static SettingsValue settings(Settings settings) {
        SettingsValue.Builder message = SettingsValue.newBuilder().addAllMayDefine(settings.mayDefine());
        settings.values()
                .forEach((name, value) -> message.addSettings(
                        SettingsValue.Setting.newBuilder().setName(name).setValue(value)));
        return message.build();
    }

    static Settings settings(SettingsValue message) {
        Map<String, String> values = new LinkedHashMap<>();
        message.getSettingsList().forEach(setting -> values.put(setting.getName(), setting.getValue()));
        return new Settings(values, Set.copyOf(message.getMayDefineList()));
    }

    static StatementValue statement(ShardStatement statement) {
        return StatementValue.newBuilder()
                .setSql(statement.sql())
                .addAllParameterTypes(statement.parameterTypes())
                .setScope(statement.scope())
                .build();
    }

    static ShardStatement statement(StatementValue value) {
        return new ShardStatement(value.getSql(), value.getParameterTypesList(), value.getScope());
    }

    static Answer state(ServerState state) {
        return Answer.newBuilder()
                .setState(Answer.State.newBuilder()
                        .setSystem(state.system())
                        .setStandby(state.standby())
                        .setTimeline(state.timeline())
                        .setPosition(state.position())
                        .setInserted(state.inserted())
                        .setPreparedNanos(state.preparedAge().toNanos())
                        .setSynchronous(state.synchronous())
                        .setFence(FenceKind.valueOf(state.fence().name())))
                .build();
    }

    static ServerState state(Answer answer) {
        Answer.State state = answer.getState();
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

    static Answer backends(List<Sidecar.Backend> backends) {
        Answer.Builder answer = Answer.newBuilder();
        for (Sidecar.Backend backend : backends) {
            answer.addBackends(Answer.Backend.newBuilder()
                    .setPid(backend.pid())
                    .setDatabase(backend.database())
                    .setRole(backend.role())
                    .setOwner(backend.owner())
                    .setPinned(backend.pinned())
                    .setRunningSql(backend.running().text())
                    .setRunningSqlIsWhole(backend.running().isWhole()));
        }
        return answer.build();
    }

    static List<Sidecar.Backend> backends(Answer answer) {
        return answer.getBackendsList().stream()
                .map(backend -> new Sidecar.Backend(
                        backend.getPid(),
                        backend.getDatabase(),
                        backend.getRole(),
                        backend.getOwner(),
                        backend.getPinned(),
                        new Sidecar.RunningSql(backend.getRunningSql(), backend.getRunningSqlIsWhole())))
                .toList();
    }

    static Answer waiters(List<Sidecar.Waiting> waiters) {
        Answer.Builder answer = Answer.newBuilder();
        waiters.forEach(waiting -> answer.addWaiters(Answer.Waiting.newBuilder()
                .setOwner(waiting.owner())
                .setHoldsOthers(waiting.holdsOthers())
                .setMicros(waiting.micros())));
        return answer.build();
    }

    static List<Sidecar.Waiting> waiters(Answer answer) {
        return answer.getWaitersList().stream()
                .map(waiting -> new Sidecar.Waiting(waiting.getOwner(), waiting.getHoldsOthers(), waiting.getMicros()))
                .toList();
    }

    static Answer statistics(List<PoolStatistics> pools) {
        Answer.Builder answer = Answer.newBuilder();
        for (PoolStatistics pool : pools) {
            answer.addPools(Answer.Pool.newBuilder()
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
        return answer.build();
    }

    static List<PoolStatistics> statistics(Answer answer) {
        return answer.getPoolsList().stream()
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
