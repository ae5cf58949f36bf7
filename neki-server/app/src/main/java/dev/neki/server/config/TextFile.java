package dev.neki.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.server.embedded.StartupException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;

/** Reads the text files that users write, with errors that name the file. */
public final class TextFile {
    private TextFile() {}

    /** Reads UTF-8, or the encoding that a byte order mark names, as PowerShell writes UTF-16. */
    public static String read(Path file) {
        try {
            return read(Files.newInputStream(file), file.toString());
        } catch (IOException failure) {
            throw JsonFile.unreadable(file, failure);
        }
    }

    /** Reads standard input in the same way. */
    public static String readStandardInput() {
        try {
            return read(System.in, "standard input");
        } catch (IOException failure) {
            throw new StartupException("cannot read standard input: " + failure.getMessage(), failure);
        }
    }

    private static String read(InputStream input, String name) throws IOException {
        try (BOMInputStream bytes = BOMInputStream.builder()
                .setInputStream(input)
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get()) {
            return (bytes.hasBOM() ? Charset.forName(bytes.getBOMCharsetName()) : UTF_8)
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes.readAllBytes()))
                    .toString();
        } catch (CharacterCodingException malformed) {
            throw new StartupException("cannot read " + name + ": it is not in UTF-8", malformed);
        }
    }
}
