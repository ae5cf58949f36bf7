package dev.neki.conformance.reshard;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.server.embedded.Endpoint;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;

/** Stops a workflow at the start of each stage, and inside its switch, so that a test can kill something there. */
public final class StageTraps implements AutoCloseable {
    /** In the order in which a move within the present shards passes them. */
    public static final List<String> STEPS =
            List.of("copying", "copied", "following", "verifying", "switching", "swapped", "cleaning", "done");

    private static final String TRAP = """
            CREATE FUNCTION pg_neki.trap() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0 AS $$
            BEGIN
                PERFORM pg_advisory_xact_lock_shared(hashtext(coalesce(TG_ARGV[0], to_jsonb(NEW) #>> '{state,stage}')) & 65535);
                RETURN NEW;
            END $$;
            CREATE TRIGGER trap BEFORE UPDATE ON __neki.workflow_log FOR EACH ROW
            WHEN (OLD.state -> 'stage' <> NEW.state -> 'stage') EXECUTE FUNCTION pg_neki.trap();
            CREATE TRIGGER trap BEFORE UPDATE ON __neki.move_state FOR EACH ROW
            WHEN (NEW.copies <> '{}') EXECUTE FUNCTION pg_neki.trap('COPIED');
            CREATE TRIGGER trap BEFORE UPDATE OF moves ON __neki.state FOR EACH ROW EXECUTE FUNCTION pg_neki.trap('SWAPPED');
            ALTER TABLE __neki.workflow_log ENABLE ALWAYS TRIGGER trap;
            ALTER TABLE __neki.move_state ENABLE ALWAYS TRIGGER trap;
            ALTER TABLE __neki.state ENABLE ALWAYS TRIGGER trap""";

    private final Database shard;

    /** Takes the maintenance database of the authoritative shard, which is also where the rows move. */
    public StageTraps(Endpoint authoritative) {
        this.shard = new Database(authoritative);
        shard.run(TRAP);
    }

    /** Starts a workflow, and does something at each step while the workflow waits there. */
    public void walk(Runnable start, Consumer<String> atStep) {
        STEPS.forEach(step -> shard.run("SELECT pg_advisory_lock(" + key(step) + ")"));
        start.run();
        Set<String> left = new HashSet<>(STEPS);
        while (!left.isEmpty()) {
            Eventually.until(
                    () -> left.stream().anyMatch(this::isReached), () -> "the workflow to reach one of " + left);
            String step = left.stream().filter(this::isReached).findFirst().orElseThrow();
            atStep.accept(step);
            left.remove(step);
            shard.run("SELECT pg_advisory_unlock(" + key(step) + ")");
        }
    }

    /** Starts a workflow, and returns when it waits at a step. The end of this object's connection lets it go on. */
    public void stopAt(String step, Runnable start) {
        shard.run("SELECT pg_advisory_lock(" + key(step) + ")");
        start.run();
        Eventually.until(() -> isReached(step), () -> "the workflow to reach " + step);
    }

    /** Does what {@link #close} does, on the successor of a server that has been killed. */
    public void closeOn(Endpoint successor) {
        shard.close();
        SharedPostgres.execute(successor, "DROP FUNCTION pg_neki.trap CASCADE");
    }

    private boolean isReached(String step) {
        return !shard.rows("SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted AND objid = " + key(step))
                .isEmpty();
    }

    private static String key(String step) {
        return "hashtext('" + step.toUpperCase(Locale.ROOT) + "') & 65535";
    }

    @Override
    public void close() {
        try (shard) {
            shard.run("SELECT pg_advisory_unlock_all()", "DROP FUNCTION pg_neki.trap CASCADE");
        }
    }
}
