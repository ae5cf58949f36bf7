package dev.neki.server.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** Answers {@code /healthz}, {@code /readyz} and {@code /metrics}. They need no login, and change nothing. */
public final class HttpEndpoints implements AutoCloseable {
    private final HttpServer server;
    private final Supplier<Optional<String>> problem;
    private final Metrics metrics;
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final ReentrantLock scraping = new ReentrantLock();

    private HttpEndpoints(HttpServer server, Supplier<Optional<String>> problem, Metrics metrics) {
        this.server = server;
        this.problem = problem;
        this.metrics = metrics;
    }

    /**
     * Starts to listen.
     *
     * @param problem says why the process should get no work, if it should not
     */
    public static HttpEndpoints open(InetSocketAddress address, Supplier<Optional<String>> problem, Metrics metrics)
            throws IOException {
        HttpEndpoints endpoints = new HttpEndpoints(HttpServer.create(address, 0), problem, metrics);
        List.of(metrics, new JvmMemoryMetrics(), new ProcessorMetrics(), new UptimeMetrics())
                .forEach(binder -> binder.bindTo(endpoints.registry));
        endpoints.server.createContext("/", endpoints::answer);
        endpoints.server.setExecutor(Thread::startVirtualThread);
        endpoints.server.start();
        return endpoints;
    }

    @Override
    public void close() {
        server.stop(0);
        registry.close();
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            switch (exchange.getRequestURI().getPath()) {
                case "/healthz" -> send(exchange, HttpURLConnection.HTTP_OK, "ok\n");
                case "/readyz" -> {
                    Optional<String> reason = problem.get();
                    send(
                            exchange,
                            reason.isEmpty() ? HttpURLConnection.HTTP_OK : HttpURLConnection.HTTP_UNAVAILABLE,
                            reason.orElse("ready") + "\n");
                }
                case "/metrics" -> send(exchange, HttpURLConnection.HTTP_OK, scrape());
                default -> send(exchange, HttpURLConnection.HTTP_NOT_FOUND, "try /healthz, /readyz or /metrics\n");
            }
        }
    }

    private String scrape() {
        scraping.lock();
        try {
            metrics.refresh();
            return registry.scrape();
        } finally {
            scraping.unlock();
        }
    }

    private static void send(HttpExchange exchange, int status, String text) throws IOException {
        byte[] body = exchange.getRequestMethod().equals("HEAD") ? new byte[0] : text.getBytes(UTF_8);
        exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
        exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
        exchange.getResponseBody().write(body);
    }
}
