package dev.neki.parser;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class StartsWithDoTest {
    @Test
    void aBlockIsFoundAfterCommentsAndWhenCutShort() {
        assertThat(Parser.startsWithDo("do $$ BEGIN END $$")).isTrue();
        assertThat(Parser.startsWithDo("/* tag */ -- line\n DO $$ BEGIN PERF")).isTrue();
    }

    @Test
    void otherTextsAreNotBlocks() {
        assertThat(Parser.startsWithDo("SELECT 'do'")).isFalse();
        assertThat(Parser.startsWithDo("double")).isFalse();
        assertThat(Parser.startsWithDo("/* do")).isFalse();
        assertThat(Parser.startsWithDo("")).isFalse();
    }
}
