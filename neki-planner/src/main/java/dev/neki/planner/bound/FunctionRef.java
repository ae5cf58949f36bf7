package dev.neki.planner.bound;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Volatility;

/**
 * The {@code pg_proc} entry that a call resolves to.
 *
 * @param oid 0 if an argument's type is uninferred. The other components then describe the worst of the candidates,
 *     and {@code schema} is as written, which may be empty.
 * @param fillsIdentity whether this is {@code nextval} as the default of an identity column. Unlike any call that a user can
 *     write, that needs no privilege on the sequence.
 */
public record FunctionRef(
        int oid,
        String schema,
        String name,
        Volatility volatility,
        boolean strict,
        boolean returnsSet,
        boolean fillsIdentity) {
    public FunctionRef(int oid, String schema, String name, Volatility volatility, boolean strict, boolean returnsSet) {
        this(oid, schema, name, volatility, strict, returnsSet, false);
    }

    /** Returns {@code nextval} as the default of an identity column. */
    public FunctionRef forIdentity() {
        return new FunctionRef(oid, schema, name, volatility, strict, returnsSet, true);
    }

    public boolean isBuiltIn() {
        return schema.equals("pg_catalog") && Catalog.isBuiltInOid(oid);
    }

    /** Tells whether this is one of Postgres's own functions called {@code builtInName}. */
    public boolean is(String builtInName) {
        return isBuiltIn() && name.equals(builtInName);
    }
}
