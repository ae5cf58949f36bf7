package dev.neki.server.coordinator.transaction;

import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The words in the {@link PrivilegedSetting} with which one statement's calls run. */
public final class CallWords {
    private final Map<String, String> wordsByText = new HashMap<>();
    private List<String> words = List.of();
    private @Nullable String wordOfWrites;

    /** Has the statement's later calls that may change data run with these words in the {@link PrivilegedSetting}. */
    public void tellWrites(List<String> newWords) {
        words = newWords;
    }

    /** Has them run with one more word, whatever {@link #tellWrites} is told meanwhile, or with null no longer. */
    public void tellAllWrites(@Nullable String word) {
        wordOfWrites = word;
    }

    /** Has the statement's calls with this text run with one more word. A shard keeps it until its next call. */
    public void tellWith(String sql, String word) {
        wordsByText.put(sql, word);
    }

    List<String> of(ShardCall call) {
        List<String> ofWrites = !call.is(Trait.WRITES)
                ? List.of()
                : wordOfWrites == null
                        ? words
                        : Stream.concat(words.stream(), Stream.of(wordOfWrites)).toList();
        String own = wordsByText.isEmpty() ? null : wordsByText.get(call.sql());
        return own == null
                ? ofWrites
                : Stream.concat(ofWrites.stream(), Stream.of(own)).toList();
    }
}
