package dev.neki.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Lets a router prove itself to a function on a shard, with nothing that is worth anything in the shard's log.
 *
 * <p>The router marks a statement with a comment that lists the parameters which are <em>grants</em>. The sidecar never
 * passes a grant on. In its place it sends a <em>permit</em>: the grant's MAC of the backend's identity and the statement's
 * text. So a permit that is found in a log is refused on every other backend, and under every other text.
 *
 * <p>No client can run that text. The router puts a zero byte before the comment, which no client's SQL has, and the
 * sidecar alters the comment where that byte is missing. Otherwise a client could declare a parameter to be of its own
 * type, whose cast Postgres would inline into the statement, and the cast could call a helper with the logged permit.
 */
public final class Permits {
    private static final String START = "/*permits ";
    private static final String MARK = "\0" + START;
    private static final Pattern COMMENT = Pattern.compile(Pattern.quote(MARK) + "(\\d{1,5}(?: \\d{1,5})*+)\\*/");

    /** It is as long as {@link #START}, so the positions in errors stay right. */
    private static final String CLIENTS_START = "/*Permits ";

    private static final String GRANT_START = "/*grant ";
    private static final Pattern GRANT_COMMENT = Pattern.compile(Pattern.quote(GRANT_START) + "(\\p{XDigit}{64})\\*/ ");

    /** A statement of a request's prelude whose one parameter is a grant. A prelude is only text, so that has the grant. */
    public record InPrelude(String sql, String hexGrant) {
        /** Returns null for any other statement of a prelude. */
        public static @Nullable InPrelude parse(String text) {
            if (!text.startsWith(GRANT_START)) {
                return null;
            }
            Matcher comment = GRANT_COMMENT.matcher(text);
            return comment.lookingAt() ? new InPrelude(text.substring(comment.end()), comment.group(1)) : null;
        }

        /** Returns the text for the prelude, which must go no farther than the sidecar. */
        public String text() {
            return GRANT_START + hexGrant + "*/ " + sql;
        }

        @Override
        public String toString() {
            return sql;
        }
    }

    private Permits() {}

    /** Returns a statement with the comment that makes grants of these parameters, counted from 1. */
    public static String mark(String sql, List<Integer> numbers) {
        return numbers.stream().map(Object::toString).collect(Collectors.joining(" ", MARK, "*/ ")) + sql;
    }

    /** Returns the text that Postgres gets for a statement, which starts with the comment only if it was marked. */
    public static String textForPostgres(String sql) {
        if (sql.startsWith(MARK)) {
            return sql.substring(1);
        }
        return sql.startsWith(START) ? CLIENTS_START + sql.substring(START.length()) : sql;
    }

    /** Returns the numbers that a statement's comment lists, which for nearly all statements is none. */
    public static List<Integer> marked(String sql) {
        if (!sql.startsWith(MARK)) {
            return List.of();
        }
        Matcher comment = COMMENT.matcher(sql);
        return comment.lookingAt()
                ? Arrays.stream(comment.group(1).split(" "))
                        .map(Integer::valueOf)
                        .toList()
                : List.of();
    }

    /** Returns what {@code pg_neki.mac} does. */
    public static byte[] mac(byte[] key, String message) {
        try {
            MessageDigest sha256 = MessageDigest.getInstance("SHA-256");
            byte[] hash = sha256.digest(message.getBytes(UTF_8));
            sha256.update(key);
            return sha256.digest(hash);
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }
}
