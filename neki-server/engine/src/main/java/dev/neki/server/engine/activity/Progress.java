package dev.neki.server.engine.activity;

import java.time.Instant;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What one session is doing. The session's thread writes it, and any thread may read it. */
public final class Progress {
    /** The default of Postgres's {@code track_activity_query_size}. */
    private static final int MAX_TEXT = 1024;

    private static final Pattern BEFORE_SECRET =
            Pattern.compile("(?is)(\\b(?:create|alter)\\b.*?\\b(?:password|options|connection))\\b.*");

    /** The text may be cut off before the {@code @}, so a port at its very end is hidden too. */
    private static final Pattern URL_PASSWORD = Pattern.compile("(://[^:/@\\s]*:)[^/\\s]*(@|\\z)");

    /** An import's URL may be put together from parts. */
    private static final Pattern BEFORE_IMPORT_URL = Pattern.compile("(?is)(\\bimport_(?:schema|rows)\\b\"?).*");

    private final StatementStatistics statistics;
    private @Nullable StatementCounters running;
    private String wholeText = "";
    private volatile String text = "";
    private volatile long idleSince = System.currentTimeMillis();

    public Progress(StatementStatistics statistics) {
        this.statistics = statistics;
    }

    /** Takes note of the text that the client has asked to run. */
    public void received(String sql) {
        wholeText = sql;
        text = sql.length() > MAX_TEXT ? sql.substring(0, MAX_TEXT) : sql;
        idleSince = 0;
    }

    /** Takes note of the statement that an error would be counted against. */
    public void running(StatementCounters statement) {
        running = statement;
    }

    public void completed(StatementCounters statement, long nanos, long rows, int shards) {
        running = null;
        statistics.completed(statement, nanos, rows, shards);
    }

    public void failed(String sqlState) {
        statistics.failed(running, sqlState);
        running = null;
    }

    /** Takes note that the session waits for its client. */
    public void idle() {
        wholeText = "";
        running = null;
        idleSince = System.currentTimeMillis();
    }

    /** Returns the text that is running, to the session itself. */
    public String wholeText() {
        return wholeText;
    }

    /** Returns the last text, without anything from the first word on that may lead to a secret. */
    public String text() {
        String shown = BEFORE_SECRET.matcher(text).replaceFirst("$1 <hidden>");
        shown = BEFORE_IMPORT_URL.matcher(shown).replaceFirst("$1 <hidden>");
        return URL_PASSWORD.matcher(shown).replaceAll("$1<hidden>$2");
    }

    /** Returns since when the session has waited for its client, or null while it runs a statement. */
    public @Nullable Instant idleSince() {
        long since = idleSince;
        return since == 0 ? null : Instant.ofEpochMilli(since);
    }
}
