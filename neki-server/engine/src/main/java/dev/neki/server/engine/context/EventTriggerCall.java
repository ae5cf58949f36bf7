package dev.neki.server.engine.context;

import dev.neki.planner.catalog.PgFunction;

/**
 * One call of an event trigger's function.
 *
 * @param event the value of {@code TG_EVENT}
 * @param tag the value of {@code TG_TAG}
 */
public record EventTriggerCall(PgFunction function, String event, String tag) {}
