package dev.neki.server.workflows.reshard;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running workflow's entry in the log, as the router that runs it reads and writes it. */
final class Status {
    private static final Logger LOG = LoggerFactory.getLogger(Status.class);
    private static final Duration REPORT_EVERY = Duration.ofMillis(500);

    private final WorkflowLog log;
    private final long id;
    private final Runnable announce;
    private final Map<String, Object> unsent = new HashMap<>();
    private long lastSent = System.nanoTime();
    private Workflow known;

    /** Takes what makes this router look at the log at once. */
    Status(WorkflowLog log, long id, Runnable announce) {
        this.log = log;
        this.id = id;
        this.announce = announce;
        this.known = log.get(id);
    }

    /** Returns the entry as it was last read. */
    Workflow known() {
        return known;
    }

    Workflow read() {
        known = log.get(id);
        return known;
    }

    void enter(Workflow.Stage stage) {
        if (known.stage() != stage) {
            write(Map.of("stage", stage, "waiting_for", ""));
        }
    }

    void waitingFor(String what) {
        if (!what.equals(Objects.requireNonNullElse(known.waitingFor(), ""))) {
            write(Map.of("waiting_for", what));
        }
    }

    /** Records a figure, sooner or later. */
    void report(String figure, long value) {
        unsent.put(figure, value);
        if (System.nanoTime() - lastSent > REPORT_EVERY.toNanos() && known.holdMs() == 0) {
            write(Map.of());
        }
    }

    void write(Map<String, ?> fields) {
        send(fields, all -> log.update(id, all));
    }

    void hold(Map<String, ?> fields, Duration time) {
        send(fields, all -> log.hold(id, all, time));
        announce.run();
    }

    void finish(Workflow.Stage stage) {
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
