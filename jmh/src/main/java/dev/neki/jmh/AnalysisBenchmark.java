package dev.neki.jmh;

import dev.neki.planner.analysis.Analysis;
import dev.neki.planner.analysis.Analyzer;
import dev.neki.planner.catalog.Catalog;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** Parsing and analyzing a join, and reading a dump of 1,000 tables. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@Warmup(iterations = 8, time = 2)
@Measurement(iterations = 3, time = 1)
@Fork(1)
public class AnalysisBenchmark {
    private static final int TABLES = 1_000;

    private final Analyzer analyzer = Analyzer.of(Catalog.fromDdl(PlannerBenchmark.SCHEMA));
    private final String dump = dump();

    @Benchmark
    @OutputTimeUnit(TimeUnit.MICROSECONDS)
    public Analysis fiveTables() {
        return analyzer.analyze("""
                SELECT c.name, s.name, sum(i.quantity * p.price)
                FROM customers c JOIN orders o ON o.customer_id = c.id JOIN items i ON i.order_id = o.id
                JOIN products p ON p.id = i.product_id LEFT JOIN suppliers s ON s.id = p.supplier_id
                WHERE c.country = $1 AND o.created_at > $2 GROUP BY c.name, s.name ORDER BY 3 DESC LIMIT 10""");
    }

    @Benchmark
    @OutputTimeUnit(TimeUnit.MILLISECONDS)
    public Catalog thousandTables() {
        return Catalog.fromDdl(dump);
    }

    /** Each table has a sequence, defaults, a check, a primary key, an index and a foreign key, in pg_dump's statements and order. */
    private static String dump() {
        return Stream.of(
                        """
                        CREATE TABLE public.t%1$d (
                            id bigint NOT NULL, parent_id bigint, name character varying(80) NOT NULL, note text,
                            status text DEFAULT 'new'::text, total numeric(12,2), tags text[], details jsonb,
                            created_at timestamp with time zone DEFAULT now() NOT NULL, active boolean DEFAULT true,
                            CONSTRAINT t%1$d_total_check CHECK ((total >= (0)::numeric)));
                        ALTER TABLE public.t%1$d OWNER TO app;
                        CREATE SEQUENCE public.t%1$d_id_seq START WITH 1 INCREMENT BY 1 NO MINVALUE NO MAXVALUE CACHE 1;
                        ALTER SEQUENCE public.t%1$d_id_seq OWNED BY public.t%1$d.id;
                        """,
                        "ALTER TABLE ONLY public.t%1$d ALTER COLUMN id SET DEFAULT nextval('public.t%1$d_id_seq'::regclass);\n",
                        "ALTER TABLE ONLY public.t%1$d ADD CONSTRAINT t%1$d_pkey PRIMARY KEY (id);\n",
                        "CREATE INDEX t%1$d_parent ON public.t%1$d USING btree (parent_id);\n",
                        "ALTER TABLE ONLY public.t%1$d ADD CONSTRAINT t%1$d_fkey FOREIGN KEY (parent_id) REFERENCES public.t%2$d(id);\n")
                .flatMap(template -> IntStream.range(0, TABLES).mapToObj(table -> template.formatted(table, table / 2)))
                .collect(Collectors.joining());
    }
}
