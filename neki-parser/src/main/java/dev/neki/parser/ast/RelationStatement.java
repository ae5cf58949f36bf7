package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement about sequences, statistics, or the relations of a tablespace. */
public sealed interface RelationStatement extends DdlStatement {
    /** {@code CREATE SEQUENCE}. */
    record CreateSequence(Persistence persistence, boolean ifNotExists, TableRef sequence, List<SequenceOption> options)
            implements RelationStatement {
        public CreateSequence {
            options = List.copyOf(options);
        }

        public CreateSequence withPersistence(Persistence replacement) {
            return new CreateSequence(replacement, ifNotExists, sequence, options);
        }

        public CreateSequence withIfNotExists(boolean replacement) {
            return new CreateSequence(persistence, replacement, sequence, options);
        }

        public CreateSequence withSequence(TableRef replacement) {
            return new CreateSequence(persistence, ifNotExists, replacement, options);
        }

        public CreateSequence withOptions(List<SequenceOption> replacement) {
            return new CreateSequence(persistence, ifNotExists, sequence, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.persistence(out.keyword("CREATE"), persistence)
                    .keyword("SEQUENCE")
                    .keywordIf(ifNotExists, "IF NOT EXISTS")
                    .node(sequence)
                    .sequence(options);
        }
    }

    /** ALTER SEQUENCE with options. Its other forms are those of any relation. */
    record AlterSequence(boolean ifExists, TableRef sequence, List<SequenceOption> options)
            implements RelationStatement {
        public AlterSequence {
            options = List.copyOf(options);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("ALTER SEQUENCE")
                    .keywordIf(ifExists, "IF EXISTS")
                    .node(sequence)
                    .sequence(options);
        }
    }

    /** CREATE STATISTICS. Each key is a column or an expression, and nothing more. */
    record CreateStatistics(
            boolean ifNotExists,
            @Nullable QualifiedName name,
            List<String> kinds,
            List<IndexElement> keys,
            List<FromItem> from)
            implements RelationStatement {
        public CreateStatistics {
            kinds = List.copyOf(kinds);
            keys = List.copyOf(keys);
            from = List.copyOf(from);
        }

        public CreateStatistics withIfNotExists(boolean replacement) {
            return new CreateStatistics(replacement, name, kinds, keys, from);
        }

        public CreateStatistics withName(@Nullable QualifiedName replacement) {
            return new CreateStatistics(ifNotExists, replacement, kinds, keys, from);
        }

        public CreateStatistics withKinds(List<String> replacement) {
            return new CreateStatistics(ifNotExists, name, replacement, keys, from);
        }

        public CreateStatistics withKeys(List<IndexElement> replacement) {
            return new CreateStatistics(ifNotExists, name, kinds, replacement, from);
        }

        public CreateStatistics withFrom(List<FromItem> replacement) {
            return new CreateStatistics(ifNotExists, name, kinds, keys, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("CREATE STATISTICS").keywordIf(ifNotExists, "IF NOT EXISTS");
            if (name != null) {
                out.name(name);
            }
            out.identifierGroup(kinds).list("ON", keys).list("FROM", from);
        }
    }

    /** {@code ALTER STATISTICS name SET STATISTICS target}; a null target is DEFAULT. */
    record AlterStatistics(
            boolean ifExists, QualifiedName name, @Nullable Integer target) implements RelationStatement {

        @Override
        public void print(SqlWriter out) {
            Clauses.statisticsTarget(
                    out.keyword("ALTER STATISTICS")
                            .keywordIf(ifExists, "IF EXISTS")
                            .name(name),
                    target);
        }
    }

    /** {@code ALTER kind ALL IN TABLESPACE source OWNED BY owners SET TABLESPACE target}. */
    record MoveAll(ObjectKind kind, String source, List<RoleSpec> owners, String target, boolean noWait)
            implements RelationStatement {
        public MoveAll {
            owners = List.copyOf(owners);
        }

        public MoveAll withKind(ObjectKind replacement) {
            return new MoveAll(replacement, source, owners, target, noWait);
        }

        public MoveAll withSource(String replacement) {
            return new MoveAll(kind, replacement, owners, target, noWait);
        }

        public MoveAll withOwners(List<RoleSpec> replacement) {
            return new MoveAll(kind, source, replacement, target, noWait);
        }

        public MoveAll withTarget(String replacement) {
            return new MoveAll(kind, source, owners, replacement, noWait);
        }

        public MoveAll withNoWait(boolean replacement) {
            return new MoveAll(kind, source, owners, target, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("ALTER")
                    .keyword(kind)
                    .identifier("ALL IN TABLESPACE", source)
                    .list("OWNED BY", owners)
                    .identifier("SET TABLESPACE", target)
                    .keywordIf(noWait, "NOWAIT");
        }
    }
}
