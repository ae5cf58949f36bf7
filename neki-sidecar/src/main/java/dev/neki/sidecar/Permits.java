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
 * <p>The router starts a statement with a comment that lists the parameters which are <em>grants</em>. The sidecar never
 * passes a grant on. In its place it sends a <em>permit</em>: the grant's MAC of the backend's identity and the statement's
 * text. It does so whoever wrote the comment. So a permit that a client has read in a log is refused on every other
 * backend and under every other text, and under the same text it is turned into a wrong one on its way.
 */
public final class Permits {
    private static final String START = "/*permits ";
    private static final Pattern COMMENT = Pattern.compile(Pattern.quote(START) + "(\\d{1,5}(?: \\d{1,5})*+)\\*/");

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
        return numbers.stream().map(Object::toString).collect(Collectors.joining(" ", START, "*/ ")) + sql;
    }

    /** Returns the numbers that a statement's comment lists, which for nearly all statements is none. */
    public static List<Integer> marked(String sql) {
        if (!sql.startsWith(START)) {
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
