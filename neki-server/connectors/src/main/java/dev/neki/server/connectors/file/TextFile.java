package dev.neki.server.connectors.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.server.connectors.Options;
import dev.neki.sidecar.connector.ConnectorException;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.jspecify.annotations.Nullable;

/** The characters of a file that may be compressed, in the encoding of its byte-order mark or else of the option. */
final class TextFile extends Reader {
    /** A quote that is never closed would otherwise bring the rest of the file into memory. */
    private static final int MAX_RECORD_CHARS = 8 << 20;

    private final FileChannel channel;
    private final Reader decoder;
    private final boolean hasByteOrderMark;
    private long sinceRecord;

    private TextFile(FileChannel channel, Reader decoder, boolean hasByteOrderMark) {
        this.hasByteOrderMark = hasByteOrderMark;
        this.channel = channel;
        this.decoder = decoder;
    }

    static Charset encoding(Options options) {
        return options.parsed("encoding", "a character set, such as 'windows-1252'", Charset::forName)
                .orElse(UTF_8);
    }

    static TextFile open(Path file, Charset encoding) throws IOException {
        FileChannel channel = FileChannel.open(file);
        try {
            InputStream stored = new BufferedInputStream(Channels.newInputStream(channel));
            BOMInputStream bytes = BOMInputStream.builder()
                    .setInputStream(file.toString().toLowerCase(Locale.ROOT).endsWith(".gz") ? gunzip(stored) : stored)
                    .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                    .get();
            Charset charset = bytes.hasBOM() ? Charset.forName(bytes.getBOMCharsetName()) : encoding;
            return new TextFile(channel, new InputStreamReader(bytes, charset.newDecoder()), bytes.hasBOM());
        } catch (IOException | RuntimeException failure) {
            channel.close();
            throw failure;
        }
    }

    /** The JDK's reader ends without an error at a cut or damaged header of any member but the first. */
    private static InputStream gunzip(InputStream stored) throws IOException {
        return GzipCompressorInputStream.builder()
                .setInputStream(stored)
                .setDecompressConcatenated(true)
                .get();
    }

    /** Returns why a file cannot be read. */
    static ConnectorException explain(Path file, IOException failure) {
        return switch (failure) {
            case CharacterCodingException undecodable ->
                malformed(
                        file,
                        "it is not text in the expected encoding",
                        "Save it as UTF-8, or set the option encoding, such as 'windows-1252'.");
            case EOFException cut -> malformed(file, "it is cut short", null);
            case NoSuchFileException missing -> unreadable(file, "there is no such file");
            case AccessDeniedException denied -> unreadable(file, "permission denied");
            default -> unreadable(file, String.valueOf(failure.getMessage()));
        };
    }

    private static ConnectorException unreadable(Path file, String reason) {
        return new ConnectorException(
                ConnectorException.FAILED, "cannot read \"" + file.getFileName() + "\": " + reason, null);
    }

    static ConnectorException malformed(Path file, String problem, @Nullable String hint) {
        return new ConnectorException(
                ConnectorException.BAD_DATA, "cannot read \"" + file.getFileName() + "\": " + problem, hint);
    }

    boolean hasByteOrderMark() {
        return hasByteOrderMark;
    }

    /** Says that a record has ended. */
    void endRecord() {
        sinceRecord = 0;
    }

    /** Returns how many records some files have, if this one had so many in the part that has been read. */
    long extrapolate(long records, List<Path> files) throws IOException {
        double bytes = 0;
        for (Path file : files) {
            bytes += Files.size(file);
        }
        return Math.round(records * bytes / Math.max(1, channel.position()));
    }

    @Override
    public int read(char[] buffer, int offset, int length) throws IOException {
        if (sinceRecord > MAX_RECORD_CHARS) {
            throw new IOException(
                    "a record has more than " + MAX_RECORD_CHARS + " characters, or a quote is never closed");
        }
        int count = decoder.read(buffer, offset, length);
        sinceRecord += count;
        return count;
    }

    @Override
    public void close() throws IOException {
        decoder.close();
    }
}
