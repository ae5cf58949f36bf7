package dev.neki.planner.catalog;

import dev.neki.parser.ast.Statement;
import java.util.List;

/** The DDL that a catalog was read from, which one more statement can continue. Thread-safe. */
public interface DdlHistory {
    /**
     * Returns the catalog as it would be after a statement, and throws the binder's exception if that is wrong. It takes about as
     * long as reading the DDL did.
     *
     * @param searchPath the elements of {@code search_path}
     */
    Catalog after(Statement statement, List<String> searchPath);
}
