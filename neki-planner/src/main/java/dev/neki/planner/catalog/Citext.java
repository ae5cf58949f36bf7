package dev.neki.planner.catalog;

import java.util.List;
import java.util.Optional;

/** Recognizes the type of the extension {@code citext} and its equality, whose OIDs differ from database to database. */
public record Citext(Catalog catalog) {
    /** Whether this is that type. It counts only in UTF-8, in which a shard can tell which characters are hashed. */
    public boolean isType(PgType type) {
        return type.name().equals("citext")
                && catalog.database().encoding().equals("UTF8")
                && equality()
                        .filter(function -> function.argumentTypes().equals(List.of(type.oid(), type.oid())))
                        .isPresent();
    }

    /** Whether this is the function behind its {@code =}. */
    public boolean isEquality(int function) {
        return equality().filter(found -> found.oid() == function).isPresent();
    }

    private Optional<PgFunction> equality() {
        return catalog.functions("citext_eq").stream()
                .filter(function -> "citext".equals(function.extension())
                        && function.language().equals("c"))
                .findFirst();
    }
}
