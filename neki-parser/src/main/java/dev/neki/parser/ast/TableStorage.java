package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** How and where a new table is kept. */
public record TableStorage(
        @Nullable String accessMethod,
        List<Definition> parameters,
        @Nullable OnCommit onCommit,
        @Nullable String tablespace)
        implements Node {
    public TableStorage {
        parameters = List.copyOf(parameters);
    }

    public static final TableStorage DEFAULT = new TableStorage(null, List.of(), null, null);

    /** What a commit does to a temporary table. */
    public enum OnCommit {
        DROP,
        DELETE_ROWS,
        PRESERVE_ROWS
    }

    public TableStorage withAccessMethod(@Nullable String replacement) {
        return new TableStorage(replacement, parameters, onCommit, tablespace);
    }

    public TableStorage withParameters(List<Definition> replacement) {
        return new TableStorage(accessMethod, replacement, onCommit, tablespace);
    }

    public TableStorage withOnCommit(@Nullable OnCommit replacement) {
        return new TableStorage(accessMethod, parameters, replacement, tablespace);
    }

    public TableStorage withTablespace(@Nullable String replacement) {
        return new TableStorage(accessMethod, parameters, onCommit, replacement);
    }

    @Override
    public void print(SqlWriter out) {
        Clauses.group(out.identifier("USING", accessMethod), "WITH", parameters);
        out.keywordIf(onCommit != null, "ON COMMIT").keyword(onCommit).identifier("TABLESPACE", tablespace);
    }
}
