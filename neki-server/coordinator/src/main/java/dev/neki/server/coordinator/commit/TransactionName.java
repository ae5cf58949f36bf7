package dev.neki.server.coordinator.commit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.sidecar.Sidecar;
import dev.neki.topology.ShardId;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The name under which a transaction is prepared, {@code neki:1:OWNER:KEY:DECIDER}, where 1 is the format's version.
 *
 * <p>The key is the SHA-256 of a token that only the committing router knows. {@code __neki.decide} takes the token, so
 * a client that reads the name in {@code pg_prepared_xacts} cannot decide the transaction.
 *
 * @param owner the session that commits
 * @param decider the shard that records the decision
 */
public record TransactionName(long owner, String key, ShardId decider) {
    private static final String PREFIX = Sidecar.TRANSACTION_PREFIX + "1:";
    private static final Pattern FORMAT = Pattern.compile(PREFIX + "([0-9a-f]{16}):([0-9a-f]{64}):(.+)");

    public static TransactionName of(long owner, String token, ShardId decider) {
        try {
            byte[] key = MessageDigest.getInstance("SHA-256").digest(token.getBytes(UTF_8));
            return new TransactionName(owner, HexFormat.of().formatHex(key), decider);
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException("every JVM has SHA-256", impossible);
        }
    }

    /** Reads a name, unless somebody else has prepared the transaction. */
    public static Optional<TransactionName> parse(String name) {
        Matcher parts = FORMAT.matcher(name);
        return parts.matches()
                ? Optional.of(new TransactionName(
                        HexFormat.fromHexDigitsToLong(parts.group(1)), parts.group(2), new ShardId(parts.group(3))))
                : Optional.empty();
    }

    /** Returns the name as a literal that reads the same whatever {@code standard_conforming_strings} is. */
    String literal() {
        return "E'" + toString().replace("\\", "\\\\").replace("'", "''") + "'";
    }

    @Override
    public String toString() {
        return PREFIX + HexFormat.of().toHexDigits(owner) + ":" + key + ":" + decider;
    }
}
