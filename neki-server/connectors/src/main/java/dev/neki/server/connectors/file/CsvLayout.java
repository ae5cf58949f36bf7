package dev.neki.server.connectors.file;

import java.util.List;

/**
 * Where the table stands in a CSV file.
 *
 * @param before how many records come before its rows: titles, and the header
 * @param header the name of each column, which may be empty; none if the file has no header
 */
record CsvLayout(CsvRecords.Syntax syntax, int before, List<String> header, int width) {}
