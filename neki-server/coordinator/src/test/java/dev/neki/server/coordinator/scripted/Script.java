package dev.neki.server.coordinator.scripted;

import dev.neki.pgwire.Diagnostic;
import dev.neki.sidecar.Failures;
import java.util.function.Function;
import java.util.function.Predicate;

/** Tells a shard what to do with the statements that match. A response holds from now on, and a fault strikes once. */
public final class Script {
    private final ScriptedShard shard;
    private final Predicate<ReceivedStatement> matches;
    private final boolean atBind;

    Script(ScriptedShard shard, Predicate<ReceivedStatement> matches, boolean atBind) {
        this.shard = shard;
        this.matches = matches;
        this.atBind = atBind;
    }

    /** Sets the response. It overrides earlier scripts that match too. */
    public void returns(Response response) {
        responds(statement -> response);
    }

    /** Computes each response at Bind or Describe. The function may throw a {@code PostgresException}. */
    public void responds(Function<ReceivedStatement, Response> response) {
        shard.addResponse(matches, response);
    }

    /** Makes the fault strike at Bind or Describe, where Postgres takes table locks, and not at Execute. */
    public Script atBind() {
        return new Script(shard, matches, true);
    }

    public Fault fails(String sqlState) {
        return fails(Diagnostic.error(sqlState, "scripted failure on " + shard.id()));
    }

    /** Raises an error. After a fatal one the connection closes. */
    public Fault fails(Diagnostic error) {
        return add(Fault.Kind.ERROR, error);
    }

    /** Loses the connection before the statement has any effect. */
    public Fault disconnectsBefore() {
        return add(Fault.Kind.DISCONNECT_BEFORE, shard.connectionLost());
    }

    /** Runs the statement, and loses the connection before the reply. */
    public Fault disconnectsAfter() {
        return add(Fault.Kind.DISCONNECT_AFTER, shard.connectionLost());
    }

    /** {@linkplain ScriptedShard#stop Stops} the shard before the statement has any effect. */
    public Fault crashesBefore() {
        return add(Fault.Kind.CRASH_BEFORE, shard.connectionLost());
    }

    /** Runs the statement, and {@linkplain ScriptedShard#stop stops} the shard before the reply. */
    public Fault crashesAfter() {
        return add(Fault.Kind.CRASH_AFTER, shard.connectionLost());
    }

    /** Blocks as if for a lock, until it is released or canceled. */
    public Fault hangs() {
        return add(Fault.Kind.HANG, Failures.CANCELED);
    }

    private Fault add(Fault.Kind kind, Diagnostic error) {
        Fault fault = new Fault(matches, atBind, kind, error);
        shard.addFault(fault);
        return fault;
    }
}
