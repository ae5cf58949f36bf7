package dev.neki.planner.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * A collation that suits the database's encoding.
 *
 * @param locale the provider's name for it, such as {@code C}, {@code C.UTF-8} or {@code en-US}
 */
public record PgCollation(
        int oid, String schema, String name, Provider provider, boolean deterministic, String locale) {
    /** The OID of {@code "default"}, which {@link Catalog#collation(int)} resolves to the database's locale. */
    public static final int DEFAULT = 100;

    public static final int C = 950;

    /** The library that compares the strings. */
    public enum Provider {
        @JsonProperty("b")
        BUILTIN,
        @JsonProperty("c")
        LIBC,
        @JsonProperty("i")
        ICU
    }
}
