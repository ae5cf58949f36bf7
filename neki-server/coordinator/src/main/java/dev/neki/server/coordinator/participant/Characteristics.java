package dev.neki.server.coordinator.participant;

import java.util.Locale;

/** A transaction's isolation level and access mode. */
public record Characteristics(Isolation isolation, boolean readOnly, boolean deferrable) {
    /** An isolation level. */
    public enum Isolation {
        READ_UNCOMMITTED,
        READ_COMMITTED,
        REPEATABLE_READ,
        SERIALIZABLE;

        /** Reads a level as SHOW spells it. */
        public static Isolation of(String setting) {
            return valueOf(setting.toUpperCase(Locale.ROOT).replace(' ', '_'));
        }

        public boolean hasTransactionSnapshot() {
            return this == REPEATABLE_READ || this == SERIALIZABLE;
        }
    }

    public Characteristics withIsolation(Isolation level) {
        return new Characteristics(level, readOnly, deferrable);
    }

    public Characteristics withReadOnly(boolean value) {
        return new Characteristics(isolation, value, deferrable);
    }

    public Characteristics withDeferrable(boolean value) {
        return new Characteristics(isolation, readOnly, value);
    }

    /** Returns the modes as BEGIN and SET TRANSACTION take them. */
    public String toSql() {
        return "ISOLATION LEVEL " + isolation.name().replace('_', ' ') + (readOnly ? " READ ONLY" : " READ WRITE")
                + (deferrable ? " DEFERRABLE" : " NOT DEFERRABLE");
    }
}
