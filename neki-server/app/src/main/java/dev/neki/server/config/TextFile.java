package dev.neki.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.server.embedded.StartupException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.input.BOMInputStream;

/** Reads the text files that users write, with errors that name the file. */
public final class TextFile {
    private TextFile() {}

    /** Reads UTF-8, without the byte order mark that editors on Windows put first. */
    public static String read(Path file) {
        try (InputStream bytes = BOMInputStream.builder()
                .setInputStream(Files.newInputStream(file))
                .get()) {
            return UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(bytes.readAllBytes()))
                    .toString();
        } catch (CharacterCodingException malformed) {
            throw new StartupException("cannot read " + file + ": it is not in UTF-8", malformed);
        } catch (IOException failure) {
            throw JsonFile.unreadable(file, failure);
        }
    }
}
