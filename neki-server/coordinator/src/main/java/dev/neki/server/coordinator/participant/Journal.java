package dev.neki.server.coordinator.participant;

import dev.neki.server.coordinator.participant.PreludeStatement.CreateSavepoint;
import dev.neki.server.coordinator.participant.PreludeStatement.Opaque;
import dev.neki.server.coordinator.participant.PreludeStatement.SetAccessMode;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a shard must run when it joins the transaction late, to be in the same state as the others: BEGIN with the
 * transaction's characteristics, then its local settings and open savepoints in their order.
 */
public final class Journal {
    private static final PreludeStatement BEGIN = new Opaque("BEGIN");

    private final TransactionClient client;
    private final List<PreludeStatement> entries = new ArrayList<>();

    /** The characteristics that BEGIN sets, or null while the session's defaults apply. */
    private @Nullable Characteristics initial;

    private @Nullable Characteristics current;

    public Journal(TransactionClient client) {
        this.client = client;
    }

    /** Returns the characteristics that are in force. */
    public Characteristics characteristics() {
        return current == null ? client.defaults() : current;
    }

    /** Whether the transaction has the session's default characteristics, no local setting and no savepoint. */
    public boolean isDefault() {
        return entries.isEmpty() && (current == null || current.equals(client.defaults()));
    }

    /** Sets the characteristics for BEGIN, before any shard has joined. */
    public void beginWith(Characteristics wanted) {
        initial = wanted;
        current = wanted;
    }

    /** Records new characteristics. The caller adds the statement that sets them. */
    public void changeTo(Characteristics wanted) {
        current = wanted;
    }

    public void add(PreludeStatement statement) {
        fixCharacteristics();
        statement.addTo(entries);
    }

    /** Returns the texts of the {@link Opaque} statements that are in force, in their order. */
    public List<String> opaqueStatements() {
        return entries.stream()
                .filter(Opaque.class::isInstance)
                .map(PreludeStatement::sql)
                .toList();
    }

    public boolean has(Savepoint savepoint) {
        return entries.lastIndexOf(savepoint.create()) >= 0;
    }

    public boolean isEmpty() {
        return entries.isEmpty();
    }

    /** Returns BEGIN and all entries. */
    List<PreludeStatement> forJoiningShard() {
        Characteristics first = fixCharacteristics();
        List<PreludeStatement> all = new ArrayList<>(entries.size() + 1);
        all.add(first.equals(client.defaults()) ? BEGIN : new Opaque("BEGIN " + first.toSql()));
        all.addAll(entries);
        return all;
    }

    /** Removes a savepoint and those inside it. As in Postgres, what was set since stays in force, except READ ONLY. */
    public void release(Savepoint savepoint) {
        entries.subList(entries.lastIndexOf(savepoint.create()), entries.size()).removeIf(entry -> switch (entry) {
            case CreateSavepoint inner -> true;
            case SetAccessMode mode -> mode.readOnly();
            case PreludeStatement.SetLocal setting -> false;
            case Opaque other -> false;
        });
        current = savepoint.characteristics();
    }

    /** Removes everything after a savepoint. */
    public void rollBackTo(Savepoint savepoint) {
        entries.subList(entries.lastIndexOf(savepoint.create()) + 1, entries.size())
                .clear();
        current = savepoint.characteristics();
    }

    public void clear() {
        entries.clear();
        initial = null;
        current = null;
    }

    /** From its first use on, the transaction no longer follows changes to the session's defaults. */
    private Characteristics fixCharacteristics() {
        Characteristics first = initial == null ? client.defaults() : initial;
        initial = first;
        current = current == null ? first : current;
        return first;
    }
}
