package dev.neki.conformance.topology;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.topology.KeyType;
import dev.neki.topology.KeyValue;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Two keys have the same form exactly when Postgres calls them equal. */
class EqualKeysTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            NUMERIC | NUMERIC | 0,0.00,1,1.0,1.5,1.50,-1.5,10000,1e4,1e-20,1e40,10e39,NaN,Infinity,-Infinity
            INT8 | NUMERIC | 0,1,-1,10000,123456789012,9223372036854775807,-9223372036854775808
            INT2 | INT4 | 0,1,-1,32767,-32768
            FLOAT4 | FLOAT8 | 0,-0,1,0.5,0.1,1e30,NaN,Infinity,-Infinity
            BPCHAR | BPCHAR | "","  ",a,"a  "," a",é
            VARCHAR | TEXT | "",a,"a ",é
            DATE | TIMESTAMP | 2000-01-01,1969-07-20,2024-02-29 12:00,2024-02-29,infinity,-infinity
            TIMESTAMPTZ | TIMESTAMPTZ | 2024-01-01 12:00+00,2024-01-01 13:00+01,2024-01-01 12:00+01
            INTERVAL | INTERVAL | 1 mon,30 days,720:00,1 mon -1 sec,29 days 23:59:59,-1 day,-24:00,infinity
            UUID | UUID | a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,A0EEBC999C0B4EF8BB6D6BB9BD380A11,00000000000000000000000000000000
            """)
    void formsAgreeWithEquality(KeyType left, KeyType right, String values) throws SQLException {
        String sql = """
                SELECT %1$s(a), %2$s(b), a = b, a::text, b::text
                FROM unnest('{%3$s}'::%4$s[]) a, unnest('{%3$s}'::%5$s[]) b
                """.formatted(sender(left), sender(right), values, left, right);
        assertThat(left.hashesLike(right)).isTrue();
        try (Connection connection = SharedPostgres.server().endpoint().connect();
                ResultSet rows = connection.createStatement().executeQuery(sql)) {
            while (rows.next()) {
                KeyValue first = left.fromBinary(rows.getBytes(1));
                assertThat(first.equals(right.fromBinary(rows.getBytes(2))))
                        .as("%s = %s", rows.getString(4), rows.getString(5))
                        .isEqualTo(rows.getBoolean(3));
            }
        }
    }

    /** Tries every character, under each kind of locale that the server has, and under those with rules of their own. */
    @Test
    void aCitextHasTheFormOfItsLowerCase() throws SQLException {
        try (Connection connection = SharedPostgres.server().endpoint().connect()) {
            for (String collation : List.of("default", "C", "pg_unicode_fast", "und-x-icu", "tr-x-icu", "lt-x-icu")) {
                String sql = """
                        SELECT chr(code), lower(chr(code) COLLATE "%1$s") FROM generate_series(1, 131071) code
                        WHERE CASE WHEN code NOT BETWEEN 55296 AND 57343 THEN chr(code) <> lower(chr(code) COLLATE "%1$s") END
                        """.formatted(collation);
                try (ResultSet rows = connection.createStatement().executeQuery(sql)) {
                    while (rows.next()) {
                        assertThat(KeyType.CITEXT.fromBinary(rows.getBytes(1)))
                                .as("%s under %s", rows.getString(1), collation)
                                .isEqualTo(KeyType.CITEXT.fromBinary(rows.getBytes(2)));
                    }
                }
            }
        }
    }

    private static String sender(KeyType type) throws SQLException {
        try (Connection connection = SharedPostgres.server().endpoint().connect();
                ResultSet rows = connection
                        .createStatement()
                        .executeQuery("SELECT typsend FROM pg_type WHERE oid = " + type.oid())) {
            rows.next();
            return rows.getString(1);
        }
    }
}
