package dev.neki.conformance.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.replay.Finding.Kind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/**
 * Replays the corpus that {@code neki.corpus} names; {@code neki.corpus.files} picks scripts by a regular expression.
 * With {@code -Dneki.record-replay=true}, the recorded counts of those scripts are brought up to date.
 */
class ReplayTest {
    private static final String CORPUS = "neki.corpus";
    private static final boolean RECORD = Boolean.getBoolean("neki.record-replay");
    private static final Path RESOURCES = Path.of("src/test/resources/replay");

    @Test
    void sortsDifferencesByKind() {
        Corpus sample = Corpus.read(RESOURCES.resolve("sample.jsonl"));
        try (Replay replay = new Replay(2)) {
            assertThat(replay.play(sample, Pattern.compile("sample"), findings -> {})
                            .findings())
                    .filteredOn(finding -> finding.file().equals("sample"))
                    .extracting(Finding::kind)
                    .containsExactly(
                            Kind.SAME,
                            Kind.SAME,
                            Kind.SAME,
                            Kind.UNPROMISED,
                            Kind.UNPROMISED,
                            Kind.UNPROMISED,
                            Kind.UNPROMISED,
                            Kind.REFUSED,
                            Kind.AFTER_REFUSAL,
                            Kind.SAME,
                            Kind.LEFT_OUT);
        }
    }

    @Test
    @EnabledIfSystemProperty(named = CORPUS, matches = ".+")
    void oneShardGoesAsRecorded() throws IOException {
        replay(1, "one-shard.txt");
    }

    @Test
    @EnabledIfSystemProperty(named = CORPUS, matches = ".+")
    void threeShardsGoAsRecorded() throws IOException {
        replay(3, "three-shards.txt");
    }

    private static void replay(int shards, String table) throws IOException {
        Corpus corpus = Corpus.read(Path.of(System.getProperty(CORPUS)));
        Pattern files = Pattern.compile(System.getProperty("neki.corpus.files", ".*"));
        List<List<Finding>> scripts = new ArrayList<>();
        try (Replay replay = new Replay(shards)) {
            Tally tally = replay.play(corpus, files, scripts::add);
            tally.of(Kind.FAILED, Kind.WRONG).forEach(System.out::println);
            System.out.print(tally.summary());
        }
        RecordedCounts recorded = new RecordedCounts(RESOURCES.resolve(table));
        List<String> surprises = new ArrayList<>();
        for (List<Finding> findings : scripts) {
            String script = findings.getFirst().file();
            if (RECORD) {
                recorded.record(script, new Tally(findings));
            }
            surprises.addAll(recorded.surprises(script, new Tally(findings)));
        }
        assertThat(surprises).as("what %s does not lead one to expect", table).isEmpty();
    }
}
