package dev.neki.server.monitoring;

import io.micrometer.core.instrument.binder.MeterBinder;

/** A process's own meters. */
public interface Metrics extends MeterBinder {
    /** Reads what is not counted as it happens, before a scrape. It may block for a few seconds. */
    void refresh();
}
