package dev.neki.planner.footprint;

import dev.neki.parser.ast.Statement;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Requirement;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What some code may do. It is an upper bound: the code may do less, and never more.
 *
 * @param reads the users' tables, sequences and materialized views that it reads
 * @param writes those that it changes, or in which it locks rows
 * @param anywhere those of both whose rows it may want whatever their shard key, and not only those with the key that it runs for
 * @param settings the settings that it changes by name, in lower case
 * @param definitions the DDL that it runs, with a stand-in for each name or value that it computes
 */
public record Footprint(
        Set<Relation> reads,
        Set<Relation> writes,
        Set<Relation> anywhere,
        Set<Trait> traits,
        Set<String> settings,
        Set<Statement> definitions) {
    public static final Footprint NONE = new Footprint(Set.of(), Set.of(), Set.of(), Set.of(), Set.of(), Set.of());

    /** The setting that decides what a shard makes of the router's text, which is always in UTF-8. */
    public static final String CLIENT_ENCODING = "client_encoding";

    /** Something that code does besides using tables that it names. */
    public enum Trait {
        /** Runs SQL that cannot be read beforehand, and so may do anything. */
        UNREADABLE,
        /** That SQL is the string of an EXECUTE. It may even be DDL, which must reach every shard. */
        COMPUTED_SQL,
        /** Changes the schema. */
        DDL,
        /** Commits or rolls back. */
        ENDS_TRANSACTION,
        /**
         * Reads a table inside a view, a policy or a SECURITY DEFINER routine. On a shard that lacks some of the table's rows,
         * those could show the caller what they should hide.
         */
        HIDDEN_READS,
        /** Calls {@code nextval}, {@code currval}, {@code lastval} or {@code setval}. */
        SEQUENCES,
        /** Calls {@code currval} or {@code lastval}. */
        CURRVAL,
        /** Calls {@code setval}. */
        SETVAL,
        /** Reads the time at which the transaction or the statement began. */
        CLOCK,
        /** Reads that time in the text of a statement that the router plans, and can give its own. */
        CLOCK_IN_OWN_TEXT,
        /** Calls a sequence function in such a text. The router answers those calls. */
        SEQUENCES_IN_OWN_TEXT,
        /** Reads the time through a wrapper, so the router must first tell the shard its own. */
        ROUTER_CLOCK,
        /** Does so for the time of the statement. */
        ROUTER_STATEMENT_CLOCK,

        /** Could tell that a key across shards is checked after all of it, and not after each of its statements. */
        PROMPT_KEY_CHECKS,
        /** Finds rows by the shard key that an updated row had before. */
        FORMER_KEY,
        /** Asks about the client's session, as {@code pg_backend_pid} does, for which a pooled connection cannot answer. */
        CLIENT_VALUES,
        /** Asks for the size of a table or a database. */
        SIZES,
        /** Asks for what the client takes from the authoritative shard, such as its transaction's id. */
        AUTHORITATIVE_VALUES,
        /** May read what differs between servers, such as the catalog's OIDs or a setting whose name it computes. */
        SERVER_VALUES,
        /** Lists the objects of an event trigger's event, which only whoever runs that trigger knows. */
        EVENT_OBJECTS,
        /** Takes or returns a cursor. */
        CURSORS,

        /** Fetches from, moves or closes a cursor that other code has opened, and which may thus be the router's. */
        OTHERS_CURSORS,
        /** Uses large objects. */
        LARGE_OBJECTS,
        /** Calls a volatile function, so that two runs may differ. */
        VOLATILE,
        /** Calls a function that may change the server in ways of its own, so that no replica can run it. */
        OTHER_WRITES,
        /** Changes a setting. */
        SETTINGS,
        /** Changes a setting whose name is not among {@link Footprint#settings}. */
        UNNAMED_SETTINGS,
        /** Uses state of the session other than settings: advisory locks, cursors, prepared statements, a seed, LISTEN. */
        SESSION_STATE,
        /** Runs LISTEN or UNLISTEN. */
        LISTENS,
        /** Calls {@code setseed}. */
        SEEDS,
        /** May leave state in the backend that can be neither read back nor wiped, as {@code dblink_connect} does. */
        LEAVES_HIDDEN_STATE,
        /** May use such state, and leaves none. */
        USES_HIDDEN_STATE,
        /** Reports on or acts on the server that runs it, such as on its WAL or its replication slots. */
        ONE_SERVER,
        /** Reads or changes the files of a relation that an argument names, as {@code pgstattuple} does. */
        RELATION_FILES,
        /** Takes or releases an advisory lock, which excludes others only on the same shard. */
        ADVISORY_LOCKS,
        /** Uses what the router has reported, which only the authoritative shard has. */
        REPORTS,
        /** Sends a notification. */
        NOTIFIES;

        /** Returns what this amounts to in the text of a statement that the router plans. */
        Trait inOwnText() {
            return switch (this) {
                case CLOCK -> CLOCK_IN_OWN_TEXT;
                case EVENT_OBJECTS -> AUTHORITATIVE_VALUES;
                case SEQUENCES, CURRVAL, SETVAL -> SEQUENCES_IN_OWN_TEXT;
                default -> this;
            };
        }
    }

    /** Returns the footprint of code that does only this. */
    public static Footprint of(Trait trait) {
        return new Footprint(Set.of(), Set.of(), Set.of(), Set.of(trait), Set.of(), Set.of());
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    /** Returns what this code needs of the router. */
    public Set<Requirement> requirements(Placements placements) {
        Set<Requirement> needs = EnumSet.noneOf(Requirement.class);
        if (has(Trait.SEQUENCES) || has(Trait.UNREADABLE)) {
            needs.add(Requirement.SEQUENCE_CALLS_ON_SHARD);
        }
        if (has(Trait.CURRVAL)) {
            needs.add(Requirement.CURRVAL_ON_SHARD);
        }
        if (has(Trait.SETVAL)) {
            needs.add(Requirement.SETVAL_ON_SHARD);
        }
        if (has(Trait.ROUTER_CLOCK)) {
            needs.add(Requirement.TIME_IN_CODE);
        }

        if (has(Trait.ROUTER_STATEMENT_CLOCK)) {
            needs.add(Requirement.STATEMENT_TIME);
        }
        if (has(Trait.CLOCK)) {
            needs.add(isCentral(placements) ? Requirement.AUTHORITATIVE_TIME : Requirement.SHARD_TIME);
        }
        if (has(Trait.LEAVES_HIDDEN_STATE)) {
            needs.add(Requirement.OWN_BACKEND);
        }
        if (has(Trait.NOTIFIES)) {
            needs.add(Requirement.SENDER);
        }
        return needs;
    }

    public boolean mayWrite() {
        return !writes.isEmpty()
                || Stream.of(Trait.UNREADABLE, Trait.DDL, Trait.SEQUENCES, Trait.OTHER_WRITES, Trait.NOTIFIES)
                        .anyMatch(this::has);
    }

    /** Whether it may do one thing for one copy of a reference table, and another for the next. */
    public boolean mayDifferBetweenCopies() {
        return has(Trait.VOLATILE) || has(Trait.SERVER_VALUES);
    }

    /** Whether it reads or writes any of the users' tables. */
    public boolean usesTables() {
        return !reads.isEmpty() || !writes.isEmpty();
    }

    public boolean mayChangeSession() {
        return Stream.of(Trait.UNREADABLE, Trait.SETTINGS, Trait.SESSION_STATE, Trait.LEAVES_HIDDEN_STATE)
                .anyMatch(this::has);
    }

    /** Returns those of its effects that outlast it on its connection. */
    public Effects onSession() {
        return new Effects(false, false, mayChangeSession(), Set.of())
                .needing(has(Trait.LEAVES_HIDDEN_STATE) ? Set.of(Requirement.OWN_BACKEND) : Set.of());
    }

    /** Returns a foreign table that it uses and that only the router can read, if there is one. */
    public Optional<Relation> connectorTable() {
        return Stream.concat(reads.stream(), writes.stream())
                .filter(table -> table.kind() == Relation.Kind.CONNECTOR_TABLE)
                .findFirst();
    }

    /** Whether it uses such a table, or computes SQL in a database that has one. */
    public boolean mayUseConnectorTable(Catalog catalog) {
        return connectorTable().isPresent()
                || (has(Trait.COMPUTED_SQL)
                        && catalog.userObjects().relations().stream()
                                .anyMatch(table -> table.kind() == Relation.Kind.CONNECTOR_TABLE));
    }

    /** Returns what remains once the router has answered for sequences, the client's session, and the keys that span shards. */
    Footprint onRows() {
        Set<Trait> left = new HashSet<>(traits);
        left.removeAll(Set.of(Trait.SEQUENCES_IN_OWN_TEXT, Trait.CLIENT_VALUES, Trait.PROMPT_KEY_CHECKS));
        return new Footprint(
                withoutSequences(reads),
                withoutSequences(writes),
                withoutSequences(anywhere),
                left,
                settings,
                definitions);
    }

    private static Set<Relation> withoutSequences(Set<Relation> relations) {
        return relations.stream()
                .filter(relation -> relation.kind() != Relation.Kind.SEQUENCE)
                .collect(Collectors.toUnmodifiableSet());
    }

    public Footprint and(Footprint other) {
        if (other.equals(NONE) || equals(NONE)) {
            return equals(NONE) ? other : this;
        }
        return new Footprint(
                union(reads, other.reads),
                union(writes, other.writes),
                union(anywhere, other.anywhere),
                union(traits, other.traits),
                union(settings, other.settings),
                union(definitions, other.definitions));
    }

    /**
     * Returns those of the shards on which the code does what it would on one server. Sequences, large objects, advisory locks and
     * notifications belong to the authoritative shard.
     */
    public List<ShardId> hosts(Placements placements, List<ShardId> shards) {
        if (obstacle(placements).isPresent()) {
            return List.of();
        }
        boolean central = centralNeed().isPresent();
        List<List<ShardId>> homes = union(reads, writes).stream()
                .map(table -> placements.of(table).shards())
                .toList();
        return shards.stream()
                .filter(shard -> !central || shard.equals(placements.topology().authoritativeShard()))
                .filter(shard -> homes.stream().allMatch(home -> home.contains(shard)))
                .toList();
    }

    /**
     * Whether the authoritative shard can run a whole query or write as it is. If it is the only shard, it lacks nothing but
     * what the router keeps.
     */
    public boolean fitsAuthoritativeShard(Placements placements) {
        return placements.topology().shards().size() == 1
                ? !has(Trait.CLIENT_VALUES)
                        && !has(Trait.SEQUENCES_IN_OWN_TEXT)
                        && !mayUseConnectorTable(placements.catalog())
                : !hosts(placements, List.of(placements.topology().authoritativeShard()))
                        .isEmpty();
    }

    /** Whether the code could show hidden rows if every shard ran it. */
    public boolean mayShowHiddenRows(Placements placements) {
        List<ShardId> all = placements.topology().shards();
        return has(Trait.HIDDEN_READS) && !hosts(placements, all).equals(all);
    }

    /** Whether the authoritative shard can run the code, and no other. */
    public boolean isCentral(Placements placements) {
        return hosts(placements, placements.topology().shards())
                .equals(List.of(placements.topology().authoritativeShard()));
    }

    /** Returns why not each of these shards is a host, as words that follow the code's name. */
    public String shortfall(Placements placements, List<ShardId> shards) {
        return obstacle(placements)
                .or(this::centralNeed)
                .or(() -> union(reads, writes).stream()
                        .filter(table -> !placements.of(table).shards().containsAll(shards))
                        .findFirst()
                        .map(table ->
                                "uses table \"" + table.name() + "\", which is not on every shard that would run it"))
                .orElseThrow();
    }

    private Optional<String> centralNeed() {
        return traits.stream()
                .sorted()
                .flatMap(trait -> Stream.ofNullable(centralNeed(trait)))
                .findFirst();
    }

    private static @Nullable String centralNeed(Trait trait) {
        return switch (trait) {
            case SEQUENCES -> "uses a sequence, which only the authoritative shard can";
            case LARGE_OBJECTS -> "uses a large object, which only the authoritative shard can";
            case ADVISORY_LOCKS -> "uses an advisory lock, which only the authoritative shard can";
            case NOTIFIES -> "sends a notification, which only the authoritative shard can";
            case REPORTS -> "uses a view or function of __neki, which only the authoritative shard can";
            case LEAVES_HIDDEN_STATE, USES_HIDDEN_STATE ->
                "calls a C function that may keep state in its backend, which only the authoritative shard can";
            case AUTHORITATIVE_VALUES ->
                "asks for a transaction id or the like, which the client takes from the authoritative shard";
            case CURSORS -> "shares a cursor with its caller, which only the authoritative shard can";
            case RELATION_FILES, SIZES -> "reads the files of a table, which only the authoritative shard has";
            case UNREADABLE -> "runs SQL that is not known beforehand";
            default -> null;
        };
    }

    /** Returns why no shard can run the code, as words that follow its name. */
    public Optional<String> obstacle(Placements placements) {
        return obstacleInEventTrigger(placements)
                .or(() -> has(Trait.EVENT_OBJECTS)
                                && placements.topology().shards().size() > 1
                        ? Optional.of("lists the objects of an event, which only its trigger can")
                        : Optional.empty());
    }

    /** Does the same for the function of an event trigger. */
    public Optional<String> obstacleInEventTrigger(Placements placements) {
        if (has(Trait.DDL)) {
            return Optional.of("changes the schema");
        }
        if (has(Trait.ENDS_TRANSACTION)) {
            return Optional.of("commits or rolls back");
        }
        if (connectorTable().isPresent()) {
            return connectorTable().map(table -> "uses foreign table \"" + table.name() + "\"");
        }
        if ((has(Trait.UNREADABLE) && !isAllOnOneShard(placements))
                || (has(Trait.COMPUTED_SQL) && placements.topology().shards().size() > 1)
                || mayUseConnectorTable(placements.catalog())) {
            return Optional.of("runs SQL that is not known beforehand");
        }
        if (has(Trait.OTHERS_CURSORS) && !isAllOnOneShard(placements)) {
            return Optional.of("uses a cursor that it has not opened, which may span shards");
        }
        if (has(Trait.CLIENT_VALUES) || has(Trait.SEQUENCES_IN_OWN_TEXT)) {
            return Optional.of("asks about the client's session, which only the router knows");
        }
        if (has(Trait.SIZES) && !isAllOnOneShard(placements)) {
            return Optional.of("asks for a size, of which each shard has only a part");
        }
        if (isPartial(placements)) {
            return Optional.of(
                    has(Trait.ONE_SERVER)
                            ? "answers for one server, and not for the cluster"
                            : "sees the files of one shard, and not whole tables");
        }
        return writes.stream()
                .filter(anywhere::contains)
                .filter(table -> placements.of(table).shards().size() > 1)
                .findFirst()
                .map(table -> "writes or locks table \"" + table.name() + "\", which is on several shards")
                .or(() -> reads.stream()
                        .filter(anywhere::contains)
                        .filter(table -> placements.of(table).placement() instanceof Placement.Sharded sharded
                                && sharded.shards().size() > 1)
                        .findFirst()
                        .map(table -> "reads sharded table \"" + table.name() + "\""))
                .or(() -> has(Trait.PROMPT_KEY_CHECKS)
                        ? Optional.of("needs a key across shards checked before it goes on")
                        : Optional.empty());
    }

    /** Whether it calls a function whose answer on any shard is only that shard's part. */
    public boolean isPartial(Placements placements) {
        return (has(Trait.ONE_SERVER) && placements.topology().shards().size() > 1)
                || (has(Trait.RELATION_FILES) && !isAllOnOneShard(placements));
    }

    private static boolean isAllOnOneShard(Placements placements) {
        List<ShardId> home = List.of(placements.topology().authoritativeShard());
        return placements.catalog().userObjects().relations().stream()
                .allMatch(table -> placements.of(table).shards().equals(home));
    }

    private static <T> Set<T> union(Set<T> first, Set<T> second) {
        Set<T> all = new LinkedHashSet<>(first);
        all.addAll(second);
        return Collections.unmodifiableSet(all);
    }
}
