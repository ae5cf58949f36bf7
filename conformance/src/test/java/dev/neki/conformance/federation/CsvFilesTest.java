package dev.neki.conformance.federation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** CSV as spreadsheets and people save it reads right, or fails with the cause. */
class CsvFilesTest {
    private static final List<String> ROWS = List.of("1|Müller; A, \"B\"|1234.50|2024-02-29", "2|null|-0.75|null");

    private static Federated db;

    @BeforeAll
    static void start() {
        db = new Federated(SharedCluster.ONE_SHARD);
        db.execute(
                "CREATE FOREIGN TABLE sales (order_id integer, name text, total numeric, day date) SERVER files OPTIONS (path 'sales.csv')");
    }

    @AfterAll
    static void stop() {
        db.close();
    }

    static Stream<String> layouts() {
        String plain = "Order ID,Name,Total,Day\n1,\"Müller; A, \"\"B\"\"\",1234.50,2024-02-29\n2,,-0.75,\n";
        String semicolons = plain.replace(',', ';').replace("A;", "A,");
        return Stream.of(
                plain,
                plain.strip(),
                plain.replace('\n', '\r'),
                "\ufeff" + semicolons.replace("\n", "\r\n"),
                "\ufeffSales report;;;\r\nExported;2024-03-01;;\r\n;;;\r\n" + semicolons.replace("\n", "\r\n")
                        + ";;;\r\n\r\n",
                "Sales, all regions\n\n" + semicolons,
                "sep=;\n" + semicolons,
                plain.replace(',', '\t').replace("A\t", "A,"),
                plain.replace("\n", ",,\n"),
                "Order ID, Name, Total, Day\n1, \"Müller; A, \"\"B\"\"\", 1234.50, 2024-02-29\n2, , -0.75, \n");
    }

    @ParameterizedTest
    @MethodSource("layouts")
    void declaredAndInferredColumnsReadAlike(String content) {
        db.write("sales.csv", content);
        assertThat(db.rows("SELECT * FROM sales")).isEqualTo(ROWS);
        assertThat(inferred("")).isEqualTo(ROWS);
    }

    @Test
    void optionsSayHowValuesAreSpelled() {
        byte[] german = "Order ID;Name;Total;Day\r\n1;\"Müller; A, \"\"B\"\"\";1.234,50;29.02.2024\r\n2;-;-0,75;-\r\n"
                .getBytes(Charset.forName("windows-1252"));
        db.write("sales.csv", german);
        assertThat(db.error("SELECT * FROM sales")).contains("sales.csv", "option encoding");
        assertThat(inferred(", encoding 'windows-1252', decimal ',', date_format 'dd.MM.yyyy', null '-'"))
                .isEqualTo(ROWS);
        db.write("sales.csv", ("\ufeff" + layouts().findFirst().orElseThrow()).getBytes(StandardCharsets.UTF_16LE));
        assertThat(db.rows("SELECT * FROM sales")).isEqualTo(ROWS);
        db.write("sales.csv", layouts().findFirst().orElseThrow() + "Total,,1233.75,\n\nSource: the shop\n");
        assertThat(inferred(", footer '2'")).isEqualTo(ROWS);
        db.write("sales.csv", "007,\"\"\n8,\n");
        assertThat(inferred(", header 'false'")).containsExactly("007|", "8|null");
    }

    @Test
    void aRowOfUnitsIsNotTakenForData() {
        db.write("sales.csv", layouts().findFirst().orElseThrow().replace("Day\n", "Day\n,,EUR,yyyy-mm-dd\n"));
        assertThat(db.error("CREATE FOREIGN TABLE inferred () SERVER files OPTIONS (path 'sales.csv')"))
                .contains("line 2 looks like a row of units");
        assertThat(inferred(", units 'true'")).isEqualTo(ROWS);
        assertThat(inferred(", units 'false'")).hasSize(3);
    }

    @Test
    void aRowOfNullsIsReadOrAskedAbout() {
        db.write("sales.csv", "a,b\n1,x\n,\n\n,\n2,y\n\n");
        assertThat(inferred("")).containsExactly("1|x", "null|null", "null|null", "2|y");
        assertThat(inferred(", empty_rows 'skip'")).containsExactly("1|x", "2|y");
        db.write("sales.csv", "a\n1\n\n2\n");
        assertThat(inferred("")).containsExactly("1", "null", "2");
        db.write("sales.csv", "a,b\nx,y\n\"\",\"\"\n");
        assertThat(inferred("")).containsExactly("x|y", "|");
        for (String ambiguous : List.of("a,b\n1,x\n,\n", "a;b\n1;x\n;\n2;y\n", "Report\na,b\n1,x\n,\n2,y\n")) {
            db.write("sales.csv", ambiguous);
            assertThat(inferenceError()).contains("has no value", "empty_rows");
            assertThat(inferred(", empty_rows 'read'")).startsWith("1|x", "null|null");
        }
    }

    @Test
    void aHeaderIsNotTakenForATitle() {
        db.write("sales.csv", "name,2023,2024,\nann,low,high,new\nbob,high,low,old\n");
        assertThat(inferred("")).containsExactly("ann|low|high|new", "bob|high|low|old");
        db.write("sales.csv", "name,2023,2024,\nann,1,2,\n");
        assertThat(inferred("")).containsExactly("ann|1|2");
        db.write("sales.csv", "name,town\nann,Oslo,\nbob,Rome,\n");
        assertThat(inferred("")).containsExactly("ann|Oslo", "bob|Rome");
        db.write("sales.csv", "name,10,20,\nann,low,high,new\n");
        assertThat(inferenceError()).contains("option header");
        assertThat(inferred(", header 'true'")).containsExactly("ann|low|high|new");
        db.write("sales.csv", "name,2023,,\nann,low,high,new\nbob,high,low,old\n");
        assertThat(inferenceError()).contains("its header may be", "option skip");
        assertThat(inferred(", skip '0', header 'true'")).hasSize(2);
    }

    private static String inferenceError() {
        return db.error("CREATE FOREIGN TABLE inferred () SERVER files OPTIONS (path 'sales.csv')");
    }

    static Stream<Arguments> faults() {
        String header = "order_id;name;total;day\n";
        return Stream.of(
                Arguments.of(
                        header + "1;a;1,5;\n",
                        "line 2 has \"1,5\" in column \"total\", which needs the option decimal"),
                Arguments.of(header + "1;a;1.234;\n", "needs the option decimal"),
                Arguments.of(header + "1;a;1;01/02/2024\n", "date_format"),
                Arguments.of(header + "1.23E+15;a;1;\n", "column \"order_id\""),
                Arguments.of(header + "1;a;1;\nTotal;1\n", "line 3 has 2 fields where the table has 4"),
                Arguments.of(header + "1;a;1;\n;Total;1;\n", "line 3 looks like a row of totals"),
                Arguments.of(header + "1;a;1;\n;Subtotal north;1;\n2;b;1;\n", "line 3 looks like a row of subtotals"),
                Arguments.of(header + "1;a;b;1;2024-01-01\n", "line 2 has 5 fields"),
                Arguments.of(header + "1;\"a;1;\n2;b;1;\n", "line 2 has a quote that is never closed"),
                Arguments.of(header + "1;a;1;\n" + header, "line 3 repeats the header"),
                Arguments.of("order_id;name;sum;day\n", "has no column \"total\""),
                Arguments.of("order_id;name;total;day;total\n", "several columns called \"total\""),
                Arguments.of("1;a;1;2024-01-01\n", "set the option header to 'false'"),
                Arguments.of("\"order_id;name;total;day\n1;a;1;\n", "line 1 has a quote"));
    }

    @ParameterizedTest
    @MethodSource("faults")
    void aFaultIsNamed(String content, String cause) {
        db.write("sales.csv", content);
        assertThat(db.error("SELECT * FROM sales")).contains(cause);
    }

    @Test
    void aDirectoryIsImportedAndAPatternReadsManyFiles() throws IOException {
        Files.createDirectory(db.files.resolve("parts"));
        db.write("parts/a.csv", "n,word\n1,x\n");
        db.write("parts/notes.md", "not a table");
        try (OutputStream zipped = new GZIPOutputStream(Files.newOutputStream(db.files.resolve("parts/b.csv.gz")))) {
            zipped.write("word;n\ny;2\n".getBytes(UTF_8));
        }
        db.execute(
                "IMPORT FOREIGN SCHEMA parts FROM SERVER files INTO public",
                "CREATE FOREIGN TABLE parts () SERVER files OPTIONS (path 'parts/*.csv*', format 'csv')");
        assertThat(db.rows("SELECT a.n + b.n FROM a, b")).containsExactly("3");
        assertThat(db.rows("SELECT * FROM parts ORDER BY n")).containsExactly("1|x", "2|y");
    }

    private static List<String> inferred(String options) {
        try {
            return db.rows("BEGIN; CREATE FOREIGN TABLE inferred () SERVER files OPTIONS (path 'sales.csv'" + options
                    + "); SELECT * FROM inferred");
        } finally {
            db.execute("ROLLBACK");
        }
    }
}
