package dev.neki.server.cli;

import dev.neki.server.cluster.ConfigWatch;
import dev.neki.server.cluster.Service;
import dev.neki.server.config.JsonFile;
import dev.neki.server.config.ProcessConfig;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.nio.file.Path;
import java.util.Locale;
import java.util.function.BiFunction;

/** Runs a router or a sidecar from its config file: it follows changes, reloads at SIGHUP and drains at SIGTERM. */
record Daemon<C extends ProcessConfig>(Service<C> service, ConfigWatch<C> watch) implements AutoCloseable {
    /** Reads the file of a command, with the overrides from variables such as {@code NEKI_ROUTER_LISTEN}. */
    static <C> C read(String command, Path file, Class<C> type) {
        return JsonFile.read(file, type, "NEKI_" + command.toUpperCase(Locale.ROOT) + "_", System.getenv());
    }

    static Path base(Path file) {
        return file.toAbsolutePath().resolveSibling("");
    }

    static <C extends ProcessConfig> void run(
            String command, Path file, Class<C> type, BiFunction<C, Path, Service<C>> start) throws Exception {
        C config = read(command, file, type);
        Foreground.run(
                () -> {
                    Service<C> service = start.apply(config, base(file));
                    ConfigWatch<C> watch = new ConfigWatch<>(file, () -> read(command, file, type), config, service);
                    onHangUp(watch::reloadSoon);
                    return new Daemon<>(service, watch);
                },
                daemon -> System.out.println(command + ": " + daemon.service().address()));
    }

    @Override
    public void close() {
        watch.close();
        service.drain();
        service.close();
    }

    /** The JDK's only way to take a signal is one that the compiler warns of, unless it is found by reflection. */
    private static void onHangUp(Runnable action) {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            Object proxy = MethodHandleProxies.asInterfaceInstance(
                    handler,
                    MethodHandles.dropArguments(
                            MethodHandles.publicLookup()
                                    .unreflect(Runnable.class.getMethod("run"))
                                    .bindTo(action),
                            0,
                            signal));
            signal.getMethod("handle", signal, handler)
                    .invoke(null, signal.getConstructor(String.class).newInstance("HUP"), proxy);
        } catch (ReflectiveOperationException failure) {
            throw new LinkageError("cannot take SIGHUP", failure);
        }
    }
}
