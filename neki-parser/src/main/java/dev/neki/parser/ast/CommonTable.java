package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** An item of WITH. Its body is a {@link Query} or a {@link Modification}. */
public record CommonTable(
        String name,
        List<String> columns,
        @Nullable Materialization materialization,
        Statement body,
        @Nullable Search search,
        @Nullable Cycle cycle,
        Position position)
        implements Node {
    public CommonTable {
        columns = List.copyOf(columns);
    }

    public CommonTable(
            String name,
            List<String> columns,
            @Nullable Materialization materialization,
            Statement body,
            @Nullable Search search,
            @Nullable Cycle cycle) {
        this(name, columns, materialization, body, search, cycle, Position.NONE);
    }

    /** Whether the body must, or must not, be computed apart. */
    public enum Materialization {
        MATERIALIZED,
        NOT_MATERIALIZED
    }

    /** {@code SEARCH DEPTH FIRST BY columns SET sequenceColumn}. */
    public record Search(boolean breadthFirst, List<String> columns, String sequenceColumn) implements Node {
        public Search {
            columns = List.copyOf(columns);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword(breadthFirst ? "SEARCH BREADTH FIRST BY" : "SEARCH DEPTH FIRST BY")
                    .identifiers(columns)
                    .identifier("SET", sequenceColumn);
        }
    }

    /** {@code CYCLE columns SET markColumn TO markValue DEFAULT markDefault USING pathColumn}. */
    public record Cycle(
            List<String> columns, String markColumn, Expression markValue, Expression markDefault, String pathColumn)
            implements Node {
        public Cycle {
            columns = List.copyOf(columns);
        }

        private static void printConstant(SqlWriter out, Expression constant) {
            if (constant instanceof Cast cast) {
                TypeName type = cast.type();
                out.name(type.name());
                if (!type.modifiers().isEmpty()) {
                    out.glue().group(type.modifiers());
                }
                out.node(cast.operand());
            } else {
                out.node(constant);
            }
        }

        public Cycle withColumns(List<String> replacement) {
            return new Cycle(replacement, markColumn, markValue, markDefault, pathColumn);
        }

        public Cycle withMarkColumn(String replacement) {
            return new Cycle(columns, replacement, markValue, markDefault, pathColumn);
        }

        public Cycle withMarkValue(Expression replacement) {
            return new Cycle(columns, markColumn, replacement, markDefault, pathColumn);
        }

        public Cycle withMarkDefault(Expression replacement) {
            return new Cycle(columns, markColumn, markValue, replacement, pathColumn);
        }

        public Cycle withPathColumn(String replacement) {
            return new Cycle(columns, markColumn, markValue, markDefault, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("CYCLE").identifiers(columns).identifier("SET", markColumn);
            printConstant(out.keyword("TO"), markValue);
            printConstant(out.keyword("DEFAULT"), markDefault);
            out.identifier("USING", pathColumn);
        }
    }

    public CommonTable withName(String replacement) {
        return new CommonTable(replacement, columns, materialization, body, search, cycle, position);
    }

    public CommonTable withColumns(List<String> replacement) {
        return new CommonTable(name, replacement, materialization, body, search, cycle, position);
    }

    public CommonTable withMaterialization(@Nullable Materialization replacement) {
        return new CommonTable(name, columns, replacement, body, search, cycle, position);
    }

    public CommonTable withBody(Statement replacement) {
        return new CommonTable(name, columns, materialization, replacement, search, cycle, position);
    }

    public CommonTable withSearch(@Nullable Search replacement) {
        return new CommonTable(name, columns, materialization, body, replacement, cycle, position);
    }

    public CommonTable withCycle(@Nullable Cycle replacement) {
        return new CommonTable(name, columns, materialization, body, search, replacement, position);
    }

    @Override
    public void print(SqlWriter out) {
        out.identifier(name)
                .identifierGroup(columns)
                .keyword("AS")
                .keyword(materialization)
                .nested(body)
                .node(search)
                .node(cycle);
    }
}
