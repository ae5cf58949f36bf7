package dev.neki.server.connectors.file;

/**
 * What to do with a CSV record whose fields are all empty, such as {@code ,,}. A database writes one for a row of NULLs,
 * and a spreadsheet for a row that is only space.
 */
enum EmptyRows {
    /** It is a row of NULLs, as for COPY. */
    READ,
    SKIP,
    /** The file does not show which it is, so it is an error that names the option. */
    AMBIGUOUS
}
