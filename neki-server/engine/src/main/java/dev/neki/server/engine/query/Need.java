package dev.neki.server.engine.query;

import dev.neki.eval.Format;
import dev.neki.eval.Settings;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import java.util.Optional;

/**
 * What the operators above want of a field, from which its format follows. A field travels in the format in which it
 * leaves the router, so that it is only copied. One that is decoded is binary, unless it also leaves as text and that
 * text can be read back.
 *
 * @param decoded whether its value is used
 * @param text whether it leaves as text
 * @param binary whether it leaves in binary
 */
record Need(boolean decoded, boolean text, boolean binary) {
    static final Need NOTHING = new Need(false, false, false);
    static final Need VALUE = new Need(true, false, false);

    static Need of(Format format) {
        return new Need(false, format == Format.TEXT, format == Format.BINARY);
    }

    Need and(Need other) {
        return new Need(decoded || other.decoded, text || other.text, binary || other.binary);
    }

    /** Returns the format to ask a shard for. */
    Format fetched(int typeOid, Settings settings) {
        Optional<ValueType> type = Types.find(typeOid);
        if (!text) {
            // Some types have no binary format.
            return binary || type.isPresent() ? Format.BINARY : Format.TEXT;
        }
        boolean readable = type.isPresent() && type.get().canReadOutput(settings);
        return readable || (!decoded && !binary) ? Format.TEXT : Format.BINARY;
    }

    /** Returns the format in which the router writes a value that it has computed. */
    Format computed(int typeOid, Settings settings) {
        return Types.find(typeOid).filter(type -> !type.canPrint(settings)).isPresent()
                ? Format.BINARY
                : fetched(typeOid, settings);
    }
}
