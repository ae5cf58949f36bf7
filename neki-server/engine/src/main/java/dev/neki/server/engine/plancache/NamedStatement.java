package dev.neki.server.engine.plancache;

import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A statement that the client holds. It is prepared again when the schema or the settings change. */
public final class NamedStatement {
    private final Preparer preparer;
    private final @Nullable ArrayInsert rewritten;
    private Prepared prepared;
    private boolean resultKnown;

    public NamedStatement(Preparer preparer, Prepared prepared) {
        this(preparer, prepared, null);
    }

    NamedStatement(Preparer preparer, Prepared prepared, @Nullable ArrayInsert rewritten) {
        this.rewritten = rewritten;
        this.preparer = preparer;
        this.prepared = prepared;
    }

    /** Returns the statement as it was last prepared. */
    public Prepared last() {
        return prepared;
    }

    /** Returns the types of the parameters that the client knows of. */
    public List<Integer> clientsParameterTypes() {
        return rewritten == null ? prepared.parameterTypes() : List.of();
    }

    /** Returns the values to run it with: the client's, or the constants that the router has taken out of its text. */
    public Bindings bindings(Bindings ofClient) {
        return rewritten == null ? ofClient : new Bindings(rewritten.arrays(prepared), ofClient.resultFormats());
    }

    /** Returns the statement if it still holds. It never blocks. */
    public @Nullable Prepared cached() {
        return preparer.isCurrent(prepared) ? prepared : null;
    }

    /** Returns the statement, preparing it again if need be. */
    public Prepared current() {
        return current(false);
    }

    /**
     * Whether the description that the client is about to get may be out of date. This router learns of another router's DDL
     * only when a shard rejects a request as stale, and a Describe sends no request.
     */
    public boolean mayMissAChange() {
        return !resultKnown && prepared.dependsOnSchema() && preparer.hasOtherRouters();
    }

    /** Returns the statement for a Describe, after asking for the latest epoch if {@link #mayMissAChange}. It blocks. */
    public Prepared latest() {
        if (mayMissAChange()) {
            preparer.catchUp();
        }
        return current(true);
    }

    private Prepared current(boolean describing) {
        if (cached() == null) {
            Prepared fresh = preparer.prepare(
                    prepared.text(), resultKnown || !describing ? prepared.fixedTypes() : prepared.declaredTypes());
            if (resultKnown && prepared.text().isDml() && !Objects.equals(shape(prepared), shape(fresh))) {
                throw Diagnostic.error(SqlState.FEATURE_NOT_SUPPORTED, "cached plan must not change result type")
                        // Drivers know by this routine that they should prepare the statement again.
                        .with(Diagnostic.Field.ROUTINE, "RevalidateCachedQuery")
                        .toException();
            }
            if (rewritten != null) {
                rewritten.requireSameTypes(fresh);
            }
            prepared = fresh;
        }
        return prepared;
    }

    /** Returns the columns for the client, or null if there are no rows. */
    public @Nullable List<ColumnDescription> describe() {
        markResultKnown();
        return prepared.columns();
    }

    /** Takes note that the client has seen the columns, or rows, and so relies on them. */
    public void markResultKnown() {
        resultKnown = true;
    }

    private static @Nullable List<ColumnDescription> shape(Prepared statement) {
        List<ColumnDescription> columns = statement.columns();
        return columns == null
                ? null
                : columns.stream()
                        .map(column -> new ColumnDescription(
                                column.name(), 0, 0, column.typeOid(), 0, column.typeModifier(), false))
                        .toList();
    }
}
