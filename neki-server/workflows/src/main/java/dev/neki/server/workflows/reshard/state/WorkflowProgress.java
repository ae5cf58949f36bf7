package dev.neki.server.workflows.reshard.state;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads and updates a workflow's entry in the {@link WorkflowLog}, for the router that runs the workflow. */
public final class WorkflowProgress {
    private static final Logger LOG = LoggerFactory.getLogger(WorkflowProgress.class);
    private static final Duration REPORT_EVERY = Duration.ofMillis(500);

    private final WorkflowLog log;
    private final long id;
    private final Runnable announce;
    private final Map<String, Object> unsent = new HashMap<>();
    private long lastSent = System.nanoTime();
    private Workflow known;

    /** {@code announce} wakes this router's watcher, so that it sees a request to hold transactions without delay. */
    public WorkflowProgress(WorkflowLog log, long id, Runnable announce) {
        this.log = log;
        this.id = id;
        this.announce = announce;
        this.known = log.get(id);
    }

    /** Returns the entry as it was last read. */
    public Workflow known() {
        return known;
    }

    public Workflow read() {
        known = log.get(id);
        return known;
    }

    public void enter(Workflow.Stage stage) {
        if (known.stage() != stage) {
            write(Map.of("stage", stage, "waiting_for", ""));
        }
    }

    public void waitingFor(String what) {
        if (!what.equals(Objects.requireNonNullElse(known.waitingFor(), ""))) {
            write(Map.of("waiting_for", what));
        }
    }

    /** Records a progress counter. Writes are throttled, so it may be stored only with a later update. */
    public void report(String figure, long value) {
        unsent.put(figure, value);
        if (System.nanoTime() - lastSent > REPORT_EVERY.toNanos() && known.holdMs() == 0) {
            write(Map.of());
        }
    }

    public void write(Map<String, ?> fields) {
        send(fields, all -> log.update(id, all));
    }

    /** Updates the entry, and asks all routers to hold new transactions for the given time. Zero releases them. */
    public void hold(Map<String, ?> fields, Duration time) {
        send(fields, all -> log.hold(id, all, time));
        announce.run();
    }

    public void finish(Workflow.Stage stage) {
        send(Map.of("stage", stage, "waiting_for", ""), all -> log.finish(id, all));
    }

    private void send(Map<String, ?> fields, Consumer<Map<String, ?>> writer) {
        Map<String, Object> all = new HashMap<>(unsent);
        all.putAll(fields);
        writer.accept(all);
        unsent.clear();
        lastSent = System.nanoTime();
        Workflow before = known;
        read();
        if (before.stage() != known.stage() || !Objects.equals(before.waitingFor(), known.waitingFor())) {
            LOG.info(
                    "workflow {}: {}{}",
                    id,
                    known.stage().word(),
                    known.waitingFor() == null ? "" : ", waiting for " + known.waitingFor());
        }
    }
}
