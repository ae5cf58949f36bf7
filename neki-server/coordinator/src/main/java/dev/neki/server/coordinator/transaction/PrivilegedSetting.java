package dev.neki.server.coordinator.transaction;

import com.google.common.collect.Iterables;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a router tells the shards for one transaction, in a setting that no client can write: its time, and words that
 * change how stored code behaves. The scripts {@code clock.sql}, {@code triggers.sql}, {@code policies.sql} and {@code rules.sql} read it.
 *
 * <pre>
 * neki,TRANSACTION_TIME,STATEMENT_TIME,WORD,WORD...
 * </pre>
 */
public final class PrivilegedSetting {
    /** The setting of Postgres's that it borrows. */
    public static final String NAME = "backtrace_functions";

    /** Starts its value when it does. */
    public static final String PREFIX = "neki,";

    private static final Pattern WORD = Pattern.compile("\\w+");

    private final Set<String> lasting = new LinkedHashSet<>();
    private String times = ",";
    private boolean used;

    PrivilegedSetting() {}

    void setTime(long transactionMicros, @Nullable Long statementMicros) {
        times = transactionMicros + "," + (statementMicros == null ? "" : statementMicros);
        used = true;
    }

    void keep(String word) {
        lasting.add(word);
        used = true;
    }

    /** Returns the statement that sets it with these words too, or null if no shard has ever needed it. */
    @Nullable
    String statement(List<String> words) {
        used |= !words.isEmpty();
        if (!used) {
            return null;
        }
        StringBuilder value = new StringBuilder(PREFIX).append(times);
        for (String word : Iterables.concat(lasting, words)) {
            if (!WORD.matcher(word).matches()) {
                throw new IllegalArgumentException("the word " + word + " would need quoting");
            }
            value.append(',').append(word);
        }
        return "SELECT __neki.set_local($1, '" + NAME + "', '" + value + "')";
    }

    void reset() {
        lasting.clear();
        times = ",";
        used = false;
    }
}
