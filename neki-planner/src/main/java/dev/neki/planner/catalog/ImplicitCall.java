package dev.neki.planner.catalog;

/**
 * A function that Postgres calls on behalf of an object whose definition the catalog does not otherwise have.
 *
 * @param caller that object, as a message names it: {@code statistics object public.s}
 */
public record ImplicitCall(String caller, int function) {}
