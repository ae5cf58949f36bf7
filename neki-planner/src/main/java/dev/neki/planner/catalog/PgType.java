package dev.neki.planner.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row of {@code pg_type}.
 *
 * @param category {@code typcategory}, such as 'N' for numbers and 'S' for strings
 * @param length bytes of a value, or a negative number when that varies
 * @param element the element type of a true array; 0 for {@code name} and {@code point}
 * @param array the array type over this one
 * @param base the type directly beneath a domain
 * @param baseTypmod the modifier that a domain gives its base, or -1
 * @param notNull whether this is a domain declared NOT NULL
 * @param defaultSql a domain's default
 * @param checks a domain's conditions, over {@code VALUE}
 * @param collation the collation of values by default; 0 when the type takes none
 * @param relation the relation whose columns a composite type has
 * @param subtype what a range ranges over
 * @param range a multirange's range type
 * @param multirange a range's multirange type
 * @param labels an enum's labels, in order
 * @param binary whether the type has a binary wire format
 * @param indexMethods the methods, such as {@code btree} and {@code hash}, that have a default operator class for exactly
 *     this type. Arrays, enums, ranges and records use that of their pseudo-type, and {@code varchar} that of {@code text}.
 * @param hasUnvalidatedCheck whether one of a domain's conditions is NOT VALID, so that stored values may violate it
 */
public record PgType(
        int oid,
        String schema,
        String name,
        Kind kind,
        char category,
        boolean preferred,
        int length,
        char delimiter,
        int element,
        int array,
        int base,
        int baseTypmod,
        boolean notNull,
        @Nullable String defaultSql,
        List<String> checks,
        int collation,
        int relation,
        int subtype,
        int range,
        int multirange,
        List<String> labels,
        boolean binary,
        List<String> indexMethods,
        boolean hasUnvalidatedCheck) {
    public PgType {
        checks = List.copyOf(checks);
        labels = List.copyOf(labels);
        indexMethods = List.copyOf(indexMethods);
    }

    /** The values of {@code typtype}. */
    public enum Kind {
        @JsonProperty("b")
        BASE,
        @JsonProperty("c")
        COMPOSITE,
        @JsonProperty("d")
        DOMAIN,
        @JsonProperty("e")
        ENUM,
        @JsonProperty("p")
        PSEUDO,
        @JsonProperty("r")
        RANGE,
        @JsonProperty("m")
        MULTIRANGE
    }

    public boolean isArray() {
        return element != 0;
    }

    public boolean isCollatable() {
        return collation != 0;
    }

    /** Whether the OID is the same on every shard. */
    public boolean isBuiltIn() {
        return Catalog.isFixedOid(oid);
    }

    /** Whether this is {@code regclass} or one of its kin, or an array of them. */
    public boolean holdsObjectNames() {
        return isBuiltIn() && (name.startsWith("reg") || name.startsWith("_reg"));
    }
}
