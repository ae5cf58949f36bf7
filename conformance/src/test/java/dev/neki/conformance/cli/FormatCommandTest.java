package dev.neki.conformance.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FormatCommandTest {
    @TempDir
    Path directory;

    private Program format(String sql, String... arguments) throws IOException {
        return Neki.runOn(Files.writeString(directory.resolve("input.sql"), sql), arguments);
    }

    @Test
    void formatsStandardInput() throws IOException {
        assertThat(format("\uFEFFselect 'é😀',b from t; -- ü\n", "format"))
                .isEqualTo(new Program(0, "SELECT 'é😀', b FROM t; -- ü\n"));
    }

    @Test
    void pointsAtAMistake() throws IOException {
        assertThat(format("select 1;\nselect a frm t;\n", "format")).isEqualTo(new Program(1, """
                neki: line 2, column 14: syntax error at or near "t"
                select a frm t;
                             ^
                """));
    }

    @Test
    void checks() throws IOException {
        assertThat(format("select 1;\n", "format", "--check"))
                .isEqualTo(new Program(1, "neki: the text is not formatted\n"));
    }
}
