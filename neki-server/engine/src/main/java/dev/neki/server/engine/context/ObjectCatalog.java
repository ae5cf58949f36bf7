package dev.neki.server.engine.context;

/** The system catalogs whose OIDs a value in binary format can hold. */
public enum ObjectCatalog {
    TYPES("pg_type"),
    RELATIONS("pg_class"),
    FUNCTIONS("pg_proc"),
    OPERATORS("pg_operator"),
    SCHEMAS("pg_namespace"),
    ROLES("pg_authid"),
    COLLATIONS("pg_collation"),
    TEXT_SEARCH_CONFIGURATIONS("pg_ts_config"),
    TEXT_SEARCH_DICTIONARIES("pg_ts_dict");

    private final String table;

    ObjectCatalog(String table) {
        this.table = table;
    }

    /** Returns the catalog of the objects that a type such as {@code regclass} names. */
    public static ObjectCatalog namedBy(String type) {
        return switch (type) {
            case "regtype" -> TYPES;
            case "regclass" -> RELATIONS;
            case "regproc", "regprocedure" -> FUNCTIONS;
            case "regoper", "regoperator" -> OPERATORS;
            case "regnamespace" -> SCHEMAS;
            case "regrole" -> ROLES;
            case "regcollation" -> COLLATIONS;
            case "regconfig" -> TEXT_SEARCH_CONFIGURATIONS;
            case "regdictionary" -> TEXT_SEARCH_DICTIONARIES;
            default -> throw new IllegalArgumentException(type + " names no object");
        };
    }

    /** Returns the catalog's name in {@code pg_catalog}. */
    public String table() {
        return table;
    }

    /** Returns the name of a relation that has the same OIDs, and that any role may read. */
    public String readableTable() {
        return this == ROLES ? "pg_roles" : table;
    }
}
