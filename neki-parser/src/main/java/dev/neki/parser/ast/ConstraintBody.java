package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a {@link Constraint} demands. As in Postgres, defaults and generation clauses count as constraints. */
public sealed interface ConstraintBody extends Node {
    /** NOT NULL; it names its column only as a table constraint. */
    record NotNull(@Nullable String column) implements ConstraintBody {

        @Override
        public void print(SqlWriter out) {
            out.keyword("NOT NULL").identifier(column);
        }
    }

    /** {@code NULL}. */
    record Null() implements ConstraintBody {

        @Override
        public void print(SqlWriter out) {
            out.keyword("NULL");
        }
    }

    /** {@code CHECK (condition)}. */
    record Check(Expression condition) implements ConstraintBody {

        @Override
        public void print(SqlWriter out) {
            Clauses.condition(out, "CHECK", condition);
        }
    }

    /** {@code DEFAULT value}. */
    record Default(Expression value) implements ConstraintBody {

        @Override
        public void print(SqlWriter out) {
            out.keyword("DEFAULT").restricted(value);
        }
    }

    /** {@code GENERATED ALWAYS | BY DEFAULT AS IDENTITY (options)}. */
    record Identity(boolean always, List<SequenceOption> options) implements ConstraintBody {
        public Identity {
            options = List.copyOf(options);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("GENERATED").keyword(always ? "ALWAYS" : "BY DEFAULT").keyword("AS IDENTITY");
            if (!options.isEmpty()) {
                out.open().sequence(options).close();
            }
        }
    }

    /** {@code GENERATED ALWAYS AS (value) STORED | VIRTUAL}. */
    record Generated(Expression value, boolean stored) implements ConstraintBody {

        @Override
        public void print(SqlWriter out) {
            out.keyword("GENERATED ALWAYS AS").open().node(value).close().keyword(stored ? "STORED" : "VIRTUAL");
        }
    }

    /** PRIMARY KEY or UNIQUE. WITHOUT OVERLAPS concerns the last column. */
    record Key(
            boolean primary,
            boolean nullsNotDistinct,
            List<String> columns,
            boolean withoutOverlaps,
            IndexParameters index)
            implements ConstraintBody {
        public Key {
            columns = List.copyOf(columns);
        }

        public Key withPrimary(boolean replacement) {
            return new Key(replacement, nullsNotDistinct, columns, withoutOverlaps, index);
        }

        public Key withNullsNotDistinct(boolean replacement) {
            return new Key(primary, replacement, columns, withoutOverlaps, index);
        }

        public Key withColumns(List<String> replacement) {
            return new Key(primary, nullsNotDistinct, replacement, withoutOverlaps, index);
        }

        public Key withWithoutOverlaps(boolean replacement) {
            return new Key(primary, nullsNotDistinct, columns, replacement, index);
        }

        public Key withIndex(IndexParameters replacement) {
            return new Key(primary, nullsNotDistinct, columns, withoutOverlaps, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword(primary ? "PRIMARY KEY" : "UNIQUE").keywordIf(nullsNotDistinct, "NULLS NOT DISTINCT");
            if (!columns.isEmpty()) {
                out.open()
                        .identifiers(columns)
                        .keywordIf(withoutOverlaps, "WITHOUT OVERLAPS")
                        .close();
            }
            out.node(index);
        }
    }

    /** {@code PRIMARY KEY | UNIQUE USING INDEX index}. */
    record KeyUsingIndex(boolean primary, String index) implements ConstraintBody {

        @Override
        public void print(SqlWriter out) {
            out.keyword(primary ? "PRIMARY KEY" : "UNIQUE").identifier("USING INDEX", index);
        }
    }

    /** {@code EXCLUDE USING method (elements) WHERE (condition)}. */
    record Exclusion(
            @Nullable String method,
            List<ExclusionElement> elements,
            IndexParameters index,
            @Nullable Expression where) implements ConstraintBody {
        public Exclusion {
            elements = List.copyOf(elements);
        }

        public Exclusion withMethod(@Nullable String replacement) {
            return new Exclusion(replacement, elements, index, where);
        }

        public Exclusion withElements(List<ExclusionElement> replacement) {
            return new Exclusion(method, replacement, index, where);
        }

        public Exclusion withIndex(IndexParameters replacement) {
            return new Exclusion(method, elements, replacement, where);
        }

        public Exclusion withWhere(@Nullable Expression replacement) {
            return new Exclusion(method, elements, index, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.condition(
                    out.keyword("EXCLUDE")
                            .identifier("USING", method)
                            .group(elements)
                            .node(index),
                    "WHERE",
                    where);
        }
    }

    /** FOREIGN KEY or REFERENCES. No referenced columns stand for the primary key. */
    record ForeignKey(
            KeyColumns columns,
            TableRef table,
            KeyColumns referenced,
            boolean matchFull,
            Reaction onUpdate,
            Reaction onDelete)
            implements ConstraintBody {

        public ForeignKey withColumns(KeyColumns replacement) {
            return new ForeignKey(replacement, table, referenced, matchFull, onUpdate, onDelete);
        }

        public ForeignKey withTable(TableRef replacement) {
            return new ForeignKey(columns, replacement, referenced, matchFull, onUpdate, onDelete);
        }

        public ForeignKey withReferenced(KeyColumns replacement) {
            return new ForeignKey(columns, table, replacement, matchFull, onUpdate, onDelete);
        }

        public ForeignKey withMatchFull(boolean replacement) {
            return new ForeignKey(columns, table, referenced, replacement, onUpdate, onDelete);
        }

        public ForeignKey withOnUpdate(Reaction replacement) {
            return new ForeignKey(columns, table, referenced, matchFull, replacement, onDelete);
        }

        public ForeignKey withOnDelete(Reaction replacement) {
            return new ForeignKey(columns, table, referenced, matchFull, onUpdate, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keywordIf(!columns.names().isEmpty(), "FOREIGN KEY")
                    .node(columns)
                    .node("REFERENCES", table)
                    .node(referenced)
                    .keywordIf(matchFull, "MATCH FULL");
            if (onUpdate.action() != Action.NO_ACTION) {
                out.node("ON UPDATE", onUpdate);
            }
            if (onDelete.action() != Action.NO_ACTION) {
                out.node("ON DELETE", onDelete);
            }
        }
    }

    /** Stands before attributes that follow no constraint. Postgres parses them and refuses them later. */
    record Missing() implements ConstraintBody {

        @Override
        public void print(SqlWriter out) {}
    }

    /** The clauses about the index behind a constraint. */
    record IndexParameters(
            List<String> include,
            List<Definition> storage,
            @Nullable String tablespace) implements Node {
        public IndexParameters {
            include = List.copyOf(include);
            storage = List.copyOf(storage);
        }

        @Override
        public void print(SqlWriter out) {
            out.keywordIf(!include.isEmpty(), "INCLUDE").identifierGroup(include);
            Clauses.group(out, "WITH", storage);
            out.identifier("USING INDEX TABLESPACE", tablespace);
        }
    }

    /** {@code key WITH operator}. */
    record ExclusionElement(IndexElement key, QualifiedName operator) implements Node {

        @Override
        public void print(SqlWriter out) {
            out.node(key).keyword("WITH").operator(operator);
        }
    }

    /** One side of a foreign key: {@code (names, PERIOD period)}. */
    record KeyColumns(List<String> names, @Nullable String period) implements Node {
        public KeyColumns {
            names = List.copyOf(names);
        }

        public static final KeyColumns NONE = new KeyColumns(List.of(), null);

        @Override
        public void print(SqlWriter out) {
            if (period == null) {
                out.identifierGroup(names);
            } else {
                out.open()
                        .identifiers(names)
                        .comma()
                        .identifier("PERIOD", period)
                        .close();
            }
        }
    }

    /** What a change of the referenced row does. SET NULL and SET DEFAULT may be limited to some columns. */
    record Reaction(Action action, List<String> columns) implements Node {
        public Reaction {
            columns = List.copyOf(columns);
        }

        public static final Reaction NONE = new Reaction(Action.NO_ACTION, List.of());

        @Override
        public void print(SqlWriter out) {
            out.keyword(action).identifierGroup(columns);
        }
    }

    /** A referential action. */
    enum Action {
        NO_ACTION,
        RESTRICT,
        CASCADE,
        SET_NULL,
        SET_DEFAULT
    }
}
