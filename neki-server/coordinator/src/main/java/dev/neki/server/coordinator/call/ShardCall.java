package dev.neki.server.coordinator.call;

import dev.neki.topology.ShardId;
import java.util.EnumSet;
import java.util.Set;

/** One statement for one shard. Its parameter types are OIDs as clients see them; the transaction translates them. */
public record ShardCall(ShardId shard, String sql, Bindings bindings, Set<Trait> traits) {
    /** The SQLSTATE of the notice that a {@link Trait#SIGNALS_START} call raises. No client sees that notice. */
    public static final String START_SIGNAL = "NK001";

    /** What the transaction must know about a call. */
    public enum Trait {
        /** It may change data, so the shard counts as a writer when the transaction commits. */
        WRITES,
        /** It is a drained write, after which its statement sends that shard no other until it has checked its keys. */
        LAST_WRITE,
        /** All its rows are read before those of any other call on that shard, so one Execute fetches them all. */
        DRAINED,
        /** It is the client's own text, so the positions in its errors are kept. */
        VERBATIM,
        /** Its notices repeat another shard's, and are dropped. */
        QUIET,
        /** It is not worth keeping prepared. */
        ONCE,
        /** It goes as a simple query: it may hold several statements, has no parameters, and gives rows as text. */
        SCRIPT,
        /** It takes no snapshot, as SHOW and LOCK take none. */
        NO_SNAPSHOT,
        /** It does not depend on the schema that the router knows, so it is never rejected as stale. */
        ANY_EPOCH,
        /** It cannot run in a transaction block, as VACUUM cannot, and takes effect at once. */
        STANDALONE,
        /** It is its statement's only call, is drained, and neither writes nor locks, so a replica may run it. */
        WHOLE_READ,
        /** What it carries is hidden from the client, so notices are dropped and errors lose their context. */
        SECRET,
        /** It may call users' functions, and what they report with RAISE is passed on even if it is {@link #SECRET}. */
        RUNS_USER_CODE,
        /** It raises a notice with the SQLSTATE {@link #START_SIGNAL} as soon as it has taken its snapshot. */
        SIGNALS_START,
        /** It reads rows for the statement itself, and so runs under the statement's held snapshot, if there is one. */
        IN_SNAPSHOT,
        /** It is a CALL that returns a row, which its text does not show. */
        RETURNS_ROWS
    }

    /** Makes a call that changes no data, although it may lock rows. */
    public static ShardCall read(ShardId shard, String sql, Bindings bindings) {
        return new ShardCall(shard, sql, bindings, Set.of());
    }

    /** Makes a call that may change data. */
    public static ShardCall write(ShardId shard, String sql, Bindings bindings) {
        return new ShardCall(shard, sql, bindings, Set.of(Trait.WRITES, Trait.DRAINED));
    }

    /** Makes a simple query that changes no data. */
    public static ShardCall script(ShardId shard, String sql) {
        return new ShardCall(shard, sql, Bindings.NONE, Set.of(Trait.SCRIPT, Trait.DRAINED));
    }

    public ShardCall with(Trait trait) {
        Set<Trait> more = EnumSet.of(trait);
        more.addAll(traits);
        return new ShardCall(shard, sql, bindings, more);
    }

    public ShardCall withIf(boolean condition, Trait trait) {
        return condition ? with(trait) : this;
    }

    public boolean is(Trait trait) {
        return traits.contains(trait);
    }
}
