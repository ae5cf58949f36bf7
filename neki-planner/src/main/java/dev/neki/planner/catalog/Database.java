package dev.neki.planner.catalog;

/**
 * The database that a catalog describes.
 *
 * @param serverVersion as {@code server_version_num}, such as 180001
 * @param collation the default collation, with the database's provider and locale
 */
public record Database(
        String name, int serverVersion, String encoding, PgCollation collation, boolean hasPublications) {
    /** Makes one without publications. */
    public Database(String name, int serverVersion, String encoding, PgCollation collation) {
        this(name, serverVersion, encoding, collation, false);
    }
}
