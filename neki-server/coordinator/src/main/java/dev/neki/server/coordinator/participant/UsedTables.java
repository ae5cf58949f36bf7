package dev.neki.server.coordinator.participant;

import dev.neki.sidecar.TableSet;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The tables that a transaction has used so far. Its requests wait only for the commits of those tables, and its own commit
 * holds up only work on those that it has written. Where no statement has said what it uses, that is all tables.
 */
public final class UsedTables {
    private volatile @Nullable TableSet used;
    private volatile @Nullable TableSet written;

    private volatile boolean locked;

    /** Takes note of a statement that may take locks which others must find released when the transaction has ended. */
    public void lock() {
        locked = true;
    }

    /** Whether it may have done more than plain reads. */
    public boolean mayBeLocked() {
        return locked || written != null;
    }

    public void use(TableSet tables) {
        used = union(used, tables);
    }

    public void write(TableSet tables) {
        written = union(written, tables);
    }

    public TableSet used() {
        return Objects.requireNonNullElse(used, TableSet.ALL);
    }

    public TableSet written() {
        return Objects.requireNonNullElse(written, TableSet.ALL);
    }

    public void clear() {
        used = null;
        written = null;
        locked = false;
    }

    private static TableSet union(@Nullable TableSet earlier, TableSet more) {
        return earlier == null ? more : earlier.and(more);
    }
}
